// A surfel, as src/localizer/motion/surfels.ts lays it out.
import { Vector } from '../vector';

export const SURFEL_BYTES = 32;

export class Surfel {
  @inline static position(surfel: usize): v128 {
    return v128.load(surfel);
  }
  /** `pose` holds the three columns of a rotation and then a translation. */
  @inline static placed(surfel: usize, pose: usize): v128 {
    return f32x4.add(Vector.rotate(pose, v128.load(surfel)), v128.load(pose, 48));
  }
  @inline static normal(surfel: usize): v128 {
    return v128.load(surfel, 12);
  }
  @inline static weight(surfel: usize): f32 {
    return load<f32>(surfel, 24);
  }
  @inline static isMovable(surfel: usize): bool {
    return load<f32>(surfel, 28) !== 0;
  }
  /** Along the ground, from the base. */
  @inline static squaredReach(surfel: usize): f32 {
    return load<f32>(surfel) * load<f32>(surfel) + load<f32>(surfel, 4) * load<f32>(surfel, 4);
  }
  @inline static ignore(surfel: usize): void {
    store<f32>(surfel, 0, 24);
  }
  @inline static markMovable(surfel: usize): void {
    store<f32>(surfel, 1, 28);
  }
  @inline static write(surfel: usize, position: v128, normal: v128, weight: f32, isMovable: bool): void {
    v128.store(surfel, position);
    v128.store(surfel, f32x4.replace_lane(normal, 3, weight), 12);
    store<f32>(surfel, isMovable ? 1 : 0, 28);
  }
}
