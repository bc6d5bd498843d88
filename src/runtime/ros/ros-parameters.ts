// A node's parameters as `ros2 param` sees them. rclnodejs's services for setting them can't wait for a map to load,
// so they are replaced.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { messageOf } from '../../errors.js';
import type { Parameters } from '../../formats/parameter-file.js';
import type { Handle, ParameterDescriptor } from '../../nodes/bus.js';
import type { Rcl, RclNode } from './rclnodejs.js';

/** rcl_interfaces/msg/ParameterType. */
const PARAMETER_TYPES = { bool: 1, integer: 2, double: 3, string: 4, double_array: 8, string_array: 9 };

interface SetRequest {
  readonly parameters: { readonly name: string }[];
}
interface SetResult {
  readonly successful: boolean;
  readonly reason: string;
}
type Change = (overrides: Parameters) => Promise<void>;

export class RosParameters {
  private readonly declared = new Map<string, ParameterDescriptor>();
  private change?: Change;
  private lastResult: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly rcl: Rcl,
    private readonly node: RclNode,
    public overrides: Parameters,
  ) {
    for (const service of node._services.filter(({ serviceName }) =>
      /\/set_parameters(_atomically)?$/.test(serviceName),
    ))
      node.destroyService(service);
    node.createService('rcl_interfaces/srv/SetParameters', '~/set_parameters', async ({ parameters }: SetRequest) => ({
      results: await Promise.all(parameters.map((parameter) => this.setInTurn([parameter]))),
    }));
    const atomically = async ({ parameters }: SetRequest): Promise<object> => ({
      result: await this.setInTurn(parameters),
    });
    node.createService('rcl_interfaces/srv/SetParametersAtomically', '~/set_parameters_atomically', atomically);
  }

  declare(descriptors: readonly ParameterDescriptor[]): void {
    const { Parameter, ParameterDescriptor } = this.rcl;
    const toRcl = ({ name, type, value }: ParameterDescriptor): unknown =>
      new Parameter(name, PARAMETER_TYPES[type], value);
    const fresh = descriptors.filter(({ name }) => !this.declared.has(name));
    const changed = descriptors.filter(
      ({ name, value }) => String(value) !== String(this.declared.get(name)?.value ?? value),
    );
    for (const descriptor of descriptors) this.declared.set(descriptor.name, descriptor);
    if (changed.length > 0) this.node.setParameters(changed.map(toRcl));
    if (fresh.length === 0) return;
    this.node.declareParameters(
      fresh.map(toRcl),
      fresh.map(
        ({ name, type, description, changeable }) =>
          new ParameterDescriptor(name, PARAMETER_TYPES[type], description, !changeable),
      ),
    );
  }

  onChange(change: Change): Handle {
    this.change = change;
    return { close: () => (this.change = undefined) };
  }

  private setInTurn(parameters: SetRequest['parameters']): Promise<SetResult> {
    // The turn leaves rclnodejs's callback, inside which promises stay unsettled.
    const result = Promise.all([this.lastResult, nextTurn()])
      .then(() => this.set(parameters))
      .then(
        () => ({ successful: true, reason: '' }),
        (error) => ({ successful: false, reason: messageOf(error) }),
      );
    return (this.lastResult = result);
  }

  private async set(parameters: SetRequest['parameters']): Promise<void> {
    const overrides = { ...this.overrides };
    for (const message of parameters) {
      const descriptor = this.declared.get(message.name);
      if (!descriptor?.changeable)
        throw new Error(`parameter ${message.name} is ${descriptor ? 'readonly' : 'not declared'}`);
      overrides[message.name] = this.rcl.Parameter.fromParameterMessage(message).value ?? null;
    }
    if (!this.change) throw new Error('the node is not configured');
    await this.change(overrides);
    this.overrides = overrides;
  }
}
