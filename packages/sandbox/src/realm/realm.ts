import type { Library } from "../contract.js";
import type { Ending } from "../protocol.js";
import { Call } from "./calls.js";

/** A fresh set of built-ins in which the setup function has run. It serves one job. */
export interface Realm {
  /** Like `deliver`, it returns once the guest has nothing left to do. */
  start(host: RealmHost, code: string, data: string, maxMessageBytes: number): void;
  deliver(id: number, text: string): void;
}

export interface RealmHost {
  /** Gives undefined if the job has ended, and otherwise the reply, if the request is a blocking one. */
  request(id: number, op: string, text: string): string | undefined;
  /** Gives false if the job has ended. */
  notice(op: string, text: string): boolean;
  /** The first ending stands. */
  end(ending: Ending, text: string): void;
}

/** Gives the text of a function that returns a library's exports. It blocks, since a script is waiting on a getter. */
export type ReadLibrary = (name: Library) => string;

export const SCRIPT_PREFIX = "(async function () {";
export const SCRIPT_SUFFIX = "\n})";

/** Serves one call from a realm's runtime. Undefined tells the engine to stop the realm on the spot. */
export function serve(host: RealmHost, call: number, id: number, op: string, text: string): string | undefined {
  switch (call) {
    case Call.request:
      return host.request(id, op, text);
    case Call.notice:
      return host.notice(op, text) ? "" : undefined;
    default:
      // Only the runtime, which no script can reach, makes these calls.
      host.end(op as Ending, text);
      return call === Call.settle ? "" : undefined;
  }
}
