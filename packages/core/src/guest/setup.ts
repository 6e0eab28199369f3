import { GUARDS_SOURCE, type Dialect } from "#agentscript";
import type { Settings } from "../model/settings.js";
import { codeExecutionGlobals } from "./code-execution.js";
import { createGuest, type GuestPart } from "./runtime.js";
import { consoleGlobal, logGlobals } from "./logging.js";
import { parallelGlobal } from "./parallel.js";
import { replayableGlobals, stampGlobals, timerGlobals } from "./time.js";
import { toolGlobals } from "./tools.js";
import { createSerializer } from "./values.js";

/** The source of the sandbox's setup function for a realm with these globals. A run needs `replayableGlobals`. */
function setupSource(dialect: Dialect, parts: readonly GuestPart[]): string {
  const guards = `(runtime) => {
    for (const [name, value] of Object.entries((${GUARDS_SOURCE})("${dialect}", runtime.stop, runtime.trace))) runtime.define(name, value);
  }`;
  // A bundler that keeps names wraps the functions that it has compiled in `__name`.
  return `(bridge) => {
    const __name = (value) => value;
    return (${createGuest})(bridge, (${createSerializer})(), [${[...parts, guards].join(",\n")}]);
  }`;
}

export function codeExecutionSetup(): string {
  return setupSource("javascript", [replayableGlobals, consoleGlobal, codeExecutionGlobals]);
}

export function executeSetup({ profile, runs, approvals }: Settings): string {
  const { dialect } = profile.language;
  return setupSource(dialect, [
    ...(runs.enabled || approvals ? [replayableGlobals] : []),
    toolGlobals,
    parallelGlobal,
    logGlobals,
    ...(dialect === "javascript" ? [consoleGlobal, timerGlobals, stampGlobals] : []),
  ]);
}
