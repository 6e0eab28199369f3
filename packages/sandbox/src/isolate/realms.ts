// Realms on isolated-vm: a new context for each script, in an isolate that is kept while it is small and clean. The only
// objects of isolated-vm's in a context are two plain functions, and they stay in the runtime's closure.
import { SCRIPT_FILE, type Library } from "../contract.js";
import { messageOf, type RealmSpec } from "../protocol.js";
import { Entry } from "../realm/calls.js";
import { SCRIPT_PREFIX, SCRIPT_SUFFIX, serve, type ReadLibrary, type Realm, type RealmHost } from "../realm/realm.js";
import { RUNTIME } from "../realm/sources.js";
import { hardenDefaultContext } from "./default-context.js";
import type { Context, Isolate, IsolatedVm, Reference, Script } from "./isolated-vm.js";

const LEAST_MEMORY_MB = 8;
const SCRIPTS_PER_ISOLATE = 300;
/** The part of the memory cap that earlier scripts may leave in use, as garbage or in the symbol registry. */
const LEFTOVER_SHARE = 0.25;

interface Kept {
  readonly spec: RealmSpec;
  readonly isolate: Isolate;
  readonly boot: Script;
  /** Compiles a library once for the isolate. Compiled code holds nothing of the contexts that have run it. */
  readonly library: (name: Library) => Script;
  scripts: number;
}

export class Realms {
  readonly #ivm: IsolatedVm;
  readonly #readLibrary: ReadLibrary;
  #spec: RealmSpec | undefined;
  #kept: Kept | undefined;
  #realm: IsolateRealm | Error = new Error("No realm was prepared");

  constructor(ivm: IsolatedVm, readLibrary: ReadLibrary) {
    this.#readLibrary = readLibrary;
    this.#ivm = ivm;
  }

  take(): Realm | Error {
    return this.#realm;
  }

  /** Drops the last realm and makes another. */
  prepare(spec = this.#spec): void {
    if (!spec) return;
    this.#spec = spec;
    try {
      if (this.#realm instanceof IsolateRealm) this.#realm.release();
      this.#realm = new IsolateRealm(this.#ivm, this.#isolateFor(spec));
    } catch (error) {
      this.#realm = new Error(`The setup function failed: ${messageOf(error)}`);
    }
  }

  #isolateFor(spec: RealmSpec): Kept {
    const kept = this.#kept;
    if (kept && !kept.isolate.isDisposed) {
      if (kept.spec === spec && ++kept.scripts < SCRIPTS_PER_ISOLATE && isSmall(kept)) return kept;
      kept.isolate.dispose();
    }
    this.#kept = undefined;
    const isolate = new this.#ivm.Isolate({ memoryLimit: Math.max(spec.memoryMb, LEAST_MEMORY_MB) });
    hardenDefaultContext(isolate);
    const source = `"use strict"; (function () { return (${RUNTIME})().boot(arguments[0], arguments[1], (${spec.setup}\n)); })`;
    const boot = isolate.compileScriptSync(source, { filename: "setup" });
    const compiled: Partial<Record<Library, Script>> = Object.create(null);
    const library = (name: Library): Script =>
      (compiled[name] ??= isolate.compileScriptSync(this.#readLibrary(name), { filename: "setup" }));
    return (this.#kept = { spec, isolate, boot, library, scripts: 0 });
  }
}

function isSmall({ isolate, spec }: Kept): boolean {
  const heap = isolate.getHeapStatisticsSync();
  return heap.used_heap_size + heap.externally_allocated_size < spec.memoryMb * 2 ** 20 * LEFTOVER_SHARE;
}

class IsolateRealm implements Realm {
  readonly #isolate: Isolate;
  readonly #context: Context;
  readonly #enter: Reference;
  #host: RealmHost | undefined;
  #tainted = false;

  constructor(ivm: IsolatedVm, { isolate, boot, library }: Kept) {
    this.#isolate = isolate;
    this.#context = isolate.createContextSync();
    const native = new ivm.Callback((call: number, id: number, op: string, text: string) =>
      this.#serve(call, id, op, text),
    );
    const load = new ivm.Callback((name: Library) => {
      try {
        // This only makes the function. The runtime calls it, so no code of the realm's runs under this callback.
        return library(name).runSync(this.#context, { reference: true }).derefInto({ release: true });
      } catch {
        // The child's own error must not reach the script, so the runtime throws one of its own.
        return undefined;
      }
    });
    const start = boot.runSync(this.#context, { reference: true });
    this.#enter = start.applySync(undefined, [native, load], { result: { reference: true } });
    start.release();
  }

  start(host: RealmHost, code: string, data: string, maxMessageBytes: number): void {
    this.#host = host;
    const source = SCRIPT_PREFIX + code + SCRIPT_SUFFIX;
    this.#call(Entry.start, maxMessageBytes, data);
    if (this.#isolate.isDisposed) return;
    let main: Reference;
    try {
      main = this.#isolate
        .compileScriptSync(source, { filename: SCRIPT_FILE, columnOffset: -SCRIPT_PREFIX.length })
        .runSync(this.#context, { reference: true, release: true });
    } catch (error) {
      this.#tainted = true;
      return host.end(this.#isolate.isDisposed ? "memory" : "invalid", messageOf(error));
    }
    this.#call(Entry.launch, source.length - "()".length, main.derefInto({ release: true }));
  }

  deliver(id: number, text: string): void {
    this.#call(Entry.deliver, id, text);
  }

  release(): void {
    this.#host = undefined;
    if (this.#isolate.isDisposed) return;
    this.#enter.release();
    this.#context.release();
    if (this.#tainted) this.#isolate.dispose();
  }

  #call(entry: number, number: number, value: unknown): void {
    try {
      this.#enter.applySync(undefined, [entry, number, value]);
    } catch {
      // Either the isolate is gone, or isolated-vm is passing on an unhandled rejection, which ends nothing. To copy
      // that it runs the script's getters, which may leave tasks in the isolate's queue or marks in its default context.
      this.#tainted = true;
      if (this.#isolate.isDisposed) this.#host?.end("memory", "");
    }
  }

  #serve(call: number, id: number, op: string, text: string): string | undefined {
    let reply: string | undefined;
    try {
      reply = this.#host && serve(this.#host, call, id, op, text);
    } catch (error) {
      // Thrown on, the child's own error and its stack would reach the script.
      this.#host?.end("crashed", messageOf(error));
    }
    if (reply === undefined && !this.#isolate.isDisposed) this.#isolate.dispose();
    return reply;
  }
}
