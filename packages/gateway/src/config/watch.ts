import { unwatchFile, watchFile } from "node:fs";
import type { Logger } from "codecall/host";
import { loadConfig, type CodeExecutionSettings, type GatewayConfig } from "./config.js";
import { messageOf } from "../values.js";

const POLL_MS = 500;

/**
 * Reports each change to the settings of code execution. Nothing else is reloaded: a script may be able to write the
 * file through a tool, and must not gain a server or a right by it. Returns the function that stops watching.
 */
export function watchConfig(
  config: GatewayConfig,
  logger: Logger,
  apply: (settings: CodeExecutionSettings) => void,
): () => void {
  const { file } = config;
  let last = config;
  const reload = (): void => {
    let next: GatewayConfig;
    try {
      next = loadConfig(file);
    } catch (error) {
      return logger.warn("The config cannot be read, so its last settings stay", { error: messageOf(error) });
    }
    if (JSON.stringify(next.codeExecution) !== JSON.stringify(last.codeExecution)) {
      apply(next.codeExecution);
      logger.info("The settings of code execution were reloaded", { ...next.codeExecution });
    }
    if (next.fixedPart !== last.fixedPart) logger.warn("The config has changes that take a restart", { file });
    last = next;
  };
  // Polling follows a file that an editor replaces, and a link that a mounted volume swaps.
  watchFile(file, { interval: POLL_MS, persistent: false }, reload);
  // For a change that was made before the watcher's first look.
  const first = setTimeout(reload, POLL_MS).unref();
  return () => {
    clearTimeout(first);
    unwatchFile(file, reload);
  };
}
