// QuickJS in a child process, for Bun and Deno. It has the pipes and the watchdog of isolated-vm's child.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { Execution } from "../execution.js";
import { LAST_WORDS, die } from "../child/last-words.js";
import { Pipes } from "../child/pipes.js";
import { Watchdog } from "../child/watchdog.js";
import { libraryFiles } from "../library-files.js";
import { messageOf } from "../protocol.js";
import type { Realm } from "../realm/realm.js";
import { FIRST_REALM, createRealm, realmOrError } from "./realm.js";

async function serve(stackBytes: number, serverPid: number): Promise<never> {
  const folder = dirname(fileURLToPath(import.meta.url));
  const watchdog = new Watchdog(folder, serverPid);
  const init = { wasm: new WebAssembly.Module(readFileSync(join(folder, "emscripten-module.wasm"))), stackBytes };
  const readLibrary = libraryFiles(folder);
  const pipes = new Pipes(watchdog, globalThis.gc!);
  let spec = FIRST_REALM;
  let realm: Realm | Error = await createRealm(init, spec, readLibrary);
  watchdog.awaitReady();
  pipes.report({ type: "ready" });

  let execution: Execution | undefined;
  for (;;) {
    const command = pipes.next();
    if (command.type === "prepare") {
      spec = command;
      watchdog.limitMemory(spec.memoryMb);
    } else if (command.type === "run") {
      watchdog.beginJob(command.timeoutMs);
      execution = new Execution(command, pipes);
      execution.start(realm);
    } else {
      execution?.obey(command);
    }
    if (command.type === "prepare" || execution?.ended) {
      execution = undefined;
      // The memory of earlier instances is freed in tasks that need the event loop.
      await setImmediate();
      realm = await realmOrError(init, spec, readLibrary);
    }
  }
}

serve(Number(process.argv[2]), Number(process.argv[3])).catch((error: unknown) =>
  die(LAST_WORDS.failure + messageOf(error)),
);
