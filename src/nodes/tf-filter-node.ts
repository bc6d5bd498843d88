// Passes a bag's transforms on to tf, less those of the localizer that ran when it was recorded.
import { type Bus, type BusNode, DEFAULT_QOS, type Handle } from './bus.js';
import { readParameters, text } from './parameters.js';
import { frameName } from './tf-buffer.js';

const QOS = { ...DEFAULT_QOS, depth: 100 };

const PARAMETERS = { global_frame_id: text('map', 'Transforms from this frame are left out.') };

export function tfFilterNode(bus: Bus): BusNode {
  const mapFrame = frameName(readParameters(bus, PARAMETERS).global_frame_id);
  const handles: Handle[] = [];
  const deactivate = (): void => handles.splice(0).forEach((handle) => handle.close());
  return {
    activate() {
      const tf = bus.publisher('tf', 'tf2_msgs/msg/TFMessage', QOS);
      const recorded = bus.subscribe(
        'recorded/tf',
        'tf2_msgs/msg/TFMessage',
        { ...QOS, reliable: false },
        (message) => {
          const transforms = message.transforms.filter(({ header }) => frameName(header.frame_id) !== mapFrame);
          if (transforms.length > 0) tf.publish({ transforms });
        },
      );
      handles.push(recorded, tf);
    },
    deactivate,
    close: () => Promise.resolve(deactivate()),
  };
}
