import { CommanderError } from "commander";
import { EXIT } from "./exit.js";
import { obeyNetworkVariables } from "./network.js";
import { printable } from "./output.js";
import { createProgram } from "./program.js";

// A reader such as `head` may go away early.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
}

obeyNetworkVariables();

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.invalid;
      return;
    }
    process.stderr.write(`error: ${printable(error instanceof Error ? error.message : String(error))}\n`);
    process.exitCode = error instanceof Error && error.name === "ConfigError" ? EXIT.invalid : EXIT.failed;
  });
