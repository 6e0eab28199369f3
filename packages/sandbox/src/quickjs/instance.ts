import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import type { Build } from "./messages.js";

const PAGES_PER_MB = 16;
/** The binary asks for this much, and can address no more than that. */
const LEAST_MB = 16;
const MOST_MB = 2048;

export interface InstanceHooks {
  /** The memory is used up. */
  exhausted(): void;
  /** Runs whenever control is about to go back into WebAssembly. What it throws unwinds past every `catch` in a script. */
  checkpoint(): void;
}

/**
 * QuickJS in a WebAssembly instance of its own. It is never freed piece by piece: dropping it drops its whole memory.
 */
export async function createInstance(init: Build, memoryMb: number, hooks: InstanceHooks): Promise<QuickJSContext> {
  // QuickJS's own limit only catches single allocations here, since it cannot learn the size of a block. The real cap
  // is the memory's maximum.
  const maximum = Math.floor(Math.min(Math.max(memoryMb * 2, LEAST_MB), MOST_MB) * PAGES_PER_MB);
  const wasmMemory = new WebAssembly.Memory({ initial: LEAST_MB * PAGES_PER_MB, maximum });
  // The allocator retries with less, so only its last attempt counts.
  let full = false;
  wasmMemory.grow = (pages) => {
    full = true;
    const previous = WebAssembly.Memory.prototype.grow.call(wasmMemory, pages);
    full = false;
    return previous;
  };

  const instantiateWasm = (imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) => {
    for (const group of Object.values(imports)) {
      for (const [name, imported] of Object.entries(group)) {
        if (typeof imported !== "function") continue;
        group[name] = (...args: unknown[]): unknown => {
          const result: unknown = imported(...args);
          if (full) hooks.exhausted();
          hooks.checkpoint();
          return result;
        };
      }
    }
    const instance = new WebAssembly.Instance(init.wasm, imports);
    done(instance);
    return instance.exports;
  };

  // The package's types describe its CommonJS build, where the variant is one `default` deeper.
  const release = variant as unknown as QuickJSSyncVariant;
  const quickJs = await newQuickJSWASMModuleFromVariant(
    newVariant(release, { wasmMemory, emscriptenModule: { instantiateWasm } }),
  );
  const memoryLimitBytes = Math.min(Math.max(memoryMb, LEAST_MB / 2), MOST_MB / 2) * 2 ** 20;
  return quickJs.newRuntime({ memoryLimitBytes, maxStackSizeBytes: init.stackBytes }).newContext();
}
