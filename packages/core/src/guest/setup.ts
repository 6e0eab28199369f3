import { GUARDS_SOURCE, type Dialect } from "#agentscript";
import type { Settings } from "../model/settings.js";
import { codeExecutionGlobals } from "./code-execution.js";
import { helperGlobals } from "./helpers.js";
import { keptValueGlobals } from "./kept-values.js";
import { createGuest, type GuestPart } from "./runtime.js";
import { consoleGlobal, logGlobals } from "./logging.js";
import { parallelGlobal } from "./parallel.js";
import { replayableGlobals, stampGlobals, timerGlobals } from "./time.js";
import { toolGlobals } from "./tools.js";
import { createSerializer } from "./serialize.js";

/** The source of the sandbox's setup function for a realm with these globals. */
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

const TOOL_PARTS = [toolGlobals, parallelGlobal, logGlobals];
const JAVASCRIPT_PARTS = [consoleGlobal, timerGlobals, stampGlobals, helperGlobals];

export function codeExecutionSetup({ codeExecutionProfile: { features } }: Settings): string {
  const kept = features.keptValues ? [keptValueGlobals] : [];
  return setupSource("javascript", [
    replayableGlobals,
    ...TOOL_PARTS,
    ...JAVASCRIPT_PARTS,
    ...kept,
    codeExecutionGlobals,
  ]);
}

export function executeSetup({ profile }: Settings): string {
  const { dialect } = profile.language;
  return setupSource(dialect, [
    replayableGlobals,
    ...TOOL_PARTS,
    ...(dialect === "javascript" ? JAVASCRIPT_PARTS : []),
    ...(profile.features.keptValues ? [keptValueGlobals] : []),
  ]);
}
