// simulation_interfaces/msg/Result, which ends the reply of each standard service.
import { InputError } from '../../errors.js';
import type { Outcome } from '../../formats/services.js';

export const RESULT = { unsupported: 0, ok: 1, notFound: 2, incorrectState: 3, failed: 4 } as const;

/** A refusal with a code more exact than that the operation failed. */
export class Refusal extends InputError {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

/** Gives this code to what `work` refuses. */
export async function refusingWith<Value>(code: number, work: () => Value | Promise<Value>): Promise<Value> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof InputError ? new Refusal(code, error.message) : error;
  }
}

/** Adds the result to a service's reply, or makes one of its refusal. */
export const withResult =
  <Request, Fields extends object | void>(handle: (request: Request) => Fields | Promise<Fields>) =>
  async (request: Request): Promise<Outcome> => {
    try {
      return { ...(await handle(request)), result: { result: RESULT.ok, error_message: '' } };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      return {
        result: { result: error instanceof Refusal ? error.code : RESULT.failed, error_message: error.message },
      };
    }
  };
