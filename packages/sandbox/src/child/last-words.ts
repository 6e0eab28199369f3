import { writeSync } from "node:fs";

/** What a child writes to its standard error before it kills itself. */
export const LAST_WORDS = {
  timeout: "codecall:timeout",
  memory: "codecall:memory",
  failure: "codecall:failure ",
} as const;

/** Ends the child from any of its threads. `process.exit` would hang while an isolate is stuck. */
export function die(words = ""): never {
  try {
    writeSync(2, `${words}\n`);
  } catch {
    // The server is gone, so nobody is listening.
  }
  process.kill(process.pid, "SIGKILL");
  for (;;);
}
