import { MAX_LOOP_ITERATIONS } from "#agentscript";
import type { Limits } from "../options/presets.js";
import type { Settings } from "../options/settings.js";

/** What a model must know to write a script, from the limits in force. */
export function executeDescription({ limits, runs, approvals }: Settings): string {
  const refused = [...limits.disabledBuiltins, ...limits.disabledGlobals];
  const resumes = runs.enabled || approvals !== undefined;
  return [
    "Run a script that calls tools and returns only the answer. It is the body of an async function.",
    "`await callTool('name', {...})` gives the parsed result or throws; {throwOnError:false} as 3rd argument gives " +
      "{success,data|error}. A tool `a.b` is also `a.b({...})`.",
    limits.dialect === "agentscript" ? agentScript(limits) : javaScript(limits),
    refused.length > 0 && `Refused: ${refused.join(", ")}.`,
    blocksPatterns(limits) && "A read followed by a send or delete, or over 31 calls of one tool, stops the script.",
    resumes &&
      "If a result has a runId, send it as `resume` with the fixed script: finished calls are replayed, not repeated.",
    `LIMITS: ${describeLimits(limits)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

function agentScript({ allowLoops }: Limits): string {
  const loops = allowLoops
    ? "for-of and for(;;) loops (no while, do-while, for-in)"
    : "for-of loops only (no for(;;), while, do-while, for-in)";
  return (
    `JavaScript subset: arrow functions, ${loops}, literal tool names, Math, JSON, Date, parallel(items, fn), ` +
    "getTool(name), mcpLog(level, message). No function, class, regex, Promise, Error, Map, Set or console."
  );
}

function javaScript({ allowLoops }: Limits): string {
  const loops = allowLoops ? "" : " Only for-of loops.";
  return `Any JavaScript or TypeScript, with Promise.all and console.log; no imports, network or files.${loops}`;
}

function blocksPatterns({ patterns }: Limits): boolean {
  return patterns === "block" || (typeof patterns === "object" && (patterns.default ?? "block") === "block");
}

function describeLimits(limits: Limits): string {
  const { dialect, timeoutMs, deadlineMs, maxSteps, maxOutputChars, callsPerMinute } = limits;
  const subset = dialect === "agentscript";
  return [
    subset && `${MAX_LOOP_ITERATIONS} iterations per loop`,
    `${Math.min(timeoutMs, deadlineMs) / 1000}s timeout`,
    !subset && timeoutMs < deadlineMs && `${deadlineMs / 1000}s with waiting`,
    `${maxSteps} tool calls`,
    callsPerMinute < Infinity && `${callsPerMinute} calls a minute`,
    maxOutputChars < Infinity && `${maxOutputChars} characters of result`,
  ]
    .filter(Boolean)
    .join(", ");
}
