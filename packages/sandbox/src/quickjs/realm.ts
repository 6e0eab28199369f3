import type { QuickJSContext, QuickJSHandle } from "quickjs-emscripten-core";
import { SCRIPT_FILE, type Library } from "../contract.js";
import { isWellFormed, messageOf, type RealmSpec } from "../protocol.js";
import { Entry } from "../realm/calls.js";
import { SCRIPT_PREFIX, SCRIPT_SUFFIX, serve, type ReadLibrary, type Realm, type RealmHost } from "../realm/realm.js";
import { RUNTIME } from "../realm/sources.js";
import { createInstance } from "./instance.js";
import type { Build } from "./messages.js";

/** QuickJS has no column offset, so the stack of an error on line 1 counts the wrapping function too. */
const FIX_COLUMNS = String.raw`(error) => {
  try {
    error.stack = error.stack.replace(/\b(${SCRIPT_FILE}:1:)(\d+)/g, (_, line, column) => line + Math.max(column - ${SCRIPT_PREFIX.length}, 1));
  } catch {}
}`;

/** A first realm proves that the engine runs here, and compiles it at no script's expense. */
export const FIRST_REALM: RealmSpec = { setup: "() => ({})", memoryMb: 0 };

/** A failure is kept for the script that was to use the realm. */
export function realmOrError(init: Build, spec: RealmSpec, readLibrary: ReadLibrary): Promise<Realm | Error> {
  return createRealm(init, spec, readLibrary).catch(
    (error: unknown) => new Error(`The setup function failed: ${messageOf(error)}`),
  );
}

export async function createRealm(init: Build, spec: RealmSpec, readLibrary: ReadLibrary): Promise<Realm> {
  const state: State = { host: undefined, halted: false };
  const context = await createInstance(init, spec.memoryMb, {
    exhausted() {
      state.host?.end("memory", "");
      state.halted = true;
    },
    checkpoint() {
      if (state.halted) throw new Error("The realm was stopped");
    },
  });
  return new QuickJsRealm(context, state, spec.setup, readLibrary);
}

interface State {
  host: RealmHost | undefined;
  halted: boolean;
}

class QuickJsRealm implements Realm {
  readonly #context: QuickJSContext;
  readonly #state: State;
  readonly #parse: QuickJSHandle;
  readonly #stringify: QuickJSHandle;
  readonly #enter: QuickJSHandle;

  constructor(context: QuickJSContext, state: State, setup: string, readLibrary: ReadLibrary) {
    this.#context = context;
    this.#state = state;
    const json = context.getProp(context.global, "JSON");
    this.#parse = context.getProp(json, "parse");
    this.#stringify = context.getProp(json, "stringify");
    const native = context.newFunction("", (call, id, op, text) =>
      this.#guard(() => {
        const reply =
          state.host &&
          serve(state.host, context.getNumber(call), context.getNumber(id), this.#read(op), this.#read(text));
        return reply === undefined ? undefined : this.#write(reply);
      }),
    );
    const load = context.newFunction("", (name) => {
      let source: string;
      try {
        source = readLibrary(context.getString(name) as Library);
      } catch {
        // The worker's own error must not reach the script, so the runtime throws one of its own.
        return undefined;
      }
      return context.evalCode(source, "setup", { type: "global" });
    });
    const source = `"use strict"; (function () { return (${RUNTIME})().boot(arguments[0], arguments[1], (${setup}\n), ${FIX_COLUMNS}); })`;
    const boot = context.evalCode(source, "setup", { type: "global" }).unwrap();
    this.#enter = context.callFunction(boot, context.undefined, native, load).unwrap();
  }

  start(host: RealmHost, code: string, data: string, maxMessageBytes: number): void {
    this.#state.host = host;
    this.#call(Entry.start, maxMessageBytes, this.#write(data));
    const source = SCRIPT_PREFIX + escapeLoneSurrogates(code) + SCRIPT_SUFFIX;
    const main = this.#context.evalCode(source, SCRIPT_FILE, { type: "global" });
    if (main.error) return host.end("invalid", this.#context.getString(this.#context.getProp(main.error, "message")));
    this.#call(Entry.launch, source.length - "()".length, main.value);
  }

  deliver(id: number, text: string): void {
    this.#call(Entry.deliver, id, this.#write(text));
  }

  #call(entry: number, number: number, value: QuickJSHandle): void {
    const context = this.#context;
    const args = [context.newNumber(entry), context.newNumber(number), value];
    context.callFunction(this.#enter, context.undefined, args).unwrap().dispose();
    for (const arg of args) arg.dispose();
    // A task that throws is like an unhandled rejection, and the tasks after it still run.
    while (context.runtime.hasPendingJob()) context.runtime.executePendingJobs().dispose();
  }

  /** Stops the realm unless the work gives a value. An error of the worker's own must not reach the script. */
  #guard(work: () => QuickJSHandle | undefined): QuickJSHandle | undefined {
    let result: QuickJSHandle | undefined;
    try {
      result = work();
    } catch (error) {
      this.#state.host?.end("crashed", messageOf(error));
    }
    this.#state.halted ||= result === undefined;
    return result;
  }

  /** Strings cross as C strings in UTF-8, which lose NULs, lone surrogates and a leading BOM. JSON keeps them. */
  #read(handle: QuickJSHandle): string {
    const context = this.#context;
    const text = context.getString(handle);
    const length = context.getProp(handle, "length").consume((value) => context.getNumber(value));
    if (text.length === length && !text.includes("\ufffd")) return text;
    const quoted = context.callFunction(this.#stringify, context.undefined, handle).unwrap();
    return JSON.parse(quoted.consume((value) => context.getString(value)));
  }

  #write(text: string): QuickJSHandle {
    const context = this.#context;
    const plain = isWellFormed(text) && !text.includes("\0");
    const handle = context.newString(plain ? text : JSON.stringify(text));
    if (context.typeof(handle) !== "string") {
      this.#state.host?.end("memory", "");
      throw new Error("The text does not fit");
    }
    return plain
      ? handle
      : handle.consume((quoted) => context.callFunction(this.#parse, context.undefined, quoted).unwrap());
  }
}

function escapeLoneSurrogates(code: string): string {
  return isWellFormed(code) ? code : code.replace(/\p{Surrogate}/gu, (unit) => `\\u${unit.charCodeAt(0).toString(16)}`);
}
