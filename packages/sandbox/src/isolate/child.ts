// The child process. It runs one script at a time on its main thread, and talks to the server over blocking pipes, so
// its event loop never turns.
import { setFlagsFromString } from "node:v8";
import { Execution } from "../execution.js";
import { libraryFiles } from "../library-files.js";
import { messageOf } from "../protocol.js";
import { LAST_WORDS, die } from "../child/last-words.js";
import type { IsolatedVm } from "./isolated-vm.js";
import { Pipes } from "../child/pipes.js";
import { Realms } from "./realms.js";
import { Watchdog } from "../child/watchdog.js";

/** The flag that gave this process `gc` would give it to every later context too. */
function takeCollector(): () => void {
  setFlagsFromString("--no-expose-gc");
  return globalThis.gc!;
}

function serve(addonPath: string, serverPid: number): never {
  const watchdog = new Watchdog(__dirname, serverPid);
  const addon: { ivm: IsolatedVm } = require(addonPath);
  const realms = new Realms(addon.ivm, libraryFiles(__dirname));
  const pipes = new Pipes(watchdog, takeCollector());
  watchdog.awaitReady();
  pipes.report({ type: "ready" });

  let execution: Execution | undefined;
  for (;;) {
    const command = pipes.next();
    if (command.type === "prepare") {
      watchdog.limitMemory(command.memoryMb);
      realms.prepare(command);
    } else if (command.type === "run") {
      watchdog.beginJob(command.timeoutMs);
      execution = new Execution(command, pipes);
      execution.start(realms.take());
    } else {
      execution?.obey(command);
    }
    if (execution?.ended) {
      execution = undefined;
      realms.prepare();
    }
  }
}

try {
  serve(process.argv[2]!, Number(process.argv[3]));
} catch (error) {
  die(LAST_WORDS.failure + messageOf(error));
}
