// Runs inside each realm before anything else, and holds the realm's only way out. A script may replace any built-in,
// so whatever runs after the script has started uses only syntax, objects without a prototype and captured functions.
// Only numbers and strings are passed to the engine.
import type { Bridge, Guest, Setup } from "../contract.js";
import type { Ending } from "../protocol.js";
import { Call, Entry } from "./calls.js";
import { harden } from "./harden.js";
import { supplyBuiltins, type LoadLibrary } from "./lazy-builtins.js";

export { harden };

type Native = (call: number, id: number, op: string, text: string) => string;
type Enter = (entry: number, number: number, value: unknown) => void;

const BLOCKING = 0;

export function boot(native: Native, load: LoadLibrary, setup: Setup, describeStack?: (error: unknown) => void): Enter {
  const { apply, getOwnPropertyDescriptor } = Reflect;
  const { toString } = Function.prototype;
  const waiting: Record<number, (text: string) => void> = Object.create(null);
  let lastId = BLOCKING;
  let maxBytes = 0;
  let launched = false;
  let settled = false;

  function halt(ending: Ending, text: string): never {
    native(Call.halt, 0, ending, text);
    // An engine acts on a stop at its next safe point, and a loop has one.
    for (;;);
  }

  function check(op: string, text: string): void {
    if (typeof op !== "string" || typeof text !== "string") throw new TypeError("Only text can leave the sandbox");
    if (text.length > maxBytes) halt("oversized", op);
  }

  function send(call: number, id: number, op: string, text: string): string {
    if (maxBytes === 0) throw new Error("The bridge opens when the job starts");
    check(op, text);
    const reply = native(call, id, op, text);
    if (typeof reply !== "string") for (;;);
    return reply;
  }

  harden(globalThis);
  const bridge: Bridge = {
    supply: supplyBuiltins(load),
    request(op, payload, onReply) {
      const id = ++lastId;
      waiting[id] = onReply;
      send(Call.request, id, op, payload);
    },
    requestSync: (op, payload) => send(Call.request, BLOCKING, op, payload),
    notice(op, payload) {
      send(Call.notice, 0, op, payload);
    },
    finish(text) {
      check("", text);
      return halt("finished", text);
    },
  };

  function settle(text: string): void {
    check("", text);
    settled = true;
    native(Call.settle, 0, "finished", text);
  }

  function crash(stage: string, error: unknown): never {
    let detail = "";
    try {
      detail = `: ${error}`;
    } catch {
      // The stage alone still says where it failed.
    }
    return halt(isOutOfMemory(error) ? "memory" : "crashed", `The setup function's ${stage} failed${detail}`);
  }

  /** Engines refuse a single allocation beyond the cap with an ordinary error. */
  function isOutOfMemory(error: unknown): boolean {
    try {
      const message: unknown = getOwnPropertyDescriptor(error as object, "message")?.value;
      return message === "out of memory" || message === "Array buffer allocation failed";
    } catch {
      // A primitive or a proxy, which the engine did not throw.
      return false;
    }
  }

  function fail(error: unknown): void {
    if (settled) return;
    if (isOutOfMemory(error)) halt("memory", "");
    try {
      describeStack?.(error);
      settle(guest.threw(error));
    } catch (second) {
      crash("threw()", second);
    }
  }

  async function launch(main: () => Promise<unknown>): Promise<void> {
    try {
      const value = await main();
      if (!settled) settle(guest.returned(value));
    } catch (error) {
      fail(error);
    }
  }

  const guest: Guest = setup(bridge);

  return (entry, number, value) => {
    if (entry === Entry.deliver) {
      const onReply = waiting[number];
      delete waiting[number];
      try {
        onReply?.(value as string);
      } catch (error) {
        fail(error);
      }
    } else if (entry === Entry.start) {
      maxBytes = number;
      try {
        guest.start(value as string);
      } catch (error) {
        crash("start()", error);
      }
    } else if (!launched) {
      launched = true;
      // Text that closes the wrapping function early yields something other than that one whole function.
      if (typeof value !== "function" || apply(toString, value, []).length !== number) {
        halt("invalid", "Unexpected token '}'");
      }
      void launch(value as () => Promise<unknown>);
    }
  };
}
