// Every isolate has a context of isolated-vm's own, which it enters to read the message of an unhandled rejection. A
// getter that is a proxy then receives an array from that context, and through it a working `Function`. Nothing else
// leads there, so this module takes the same way in, before any script does, and hardens what it finds.
import { RUNTIME } from "../realm/sources.js";
import type { Isolate } from "./isolated-vm.js";

const VISIT = `
  var state = "unreachable";
  const get = new Proxy(function () {}, {
    apply(_, __, args) {
      if (args instanceof Array) return;
      state = "open";
      args.constructor.constructor(${JSON.stringify(`(${RUNTIME})().harden(globalThis)`)})();
      state = "hardened";
    },
  });
  Promise.reject(Object.defineProperty({}, "message", { get }));
`;

export function hardenDefaultContext(isolate: Isolate): void {
  const context = isolate.createContextSync();
  try {
    context.evalSync(VISIT);
  } catch {
    // This is the rejection, which isolated-vm passes on once it has read it.
  }
  const state = context.evalSync("state");
  context.release();
  if (state !== "hardened" && state !== "unreachable") throw new Error("The isolate could not be hardened");
}
