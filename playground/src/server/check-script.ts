import { Namespaces, checkNames, compileScript, listedName, toolHint } from "#plugin";
import type { Problem } from "../problem.ts";
import type { Insider } from "./insider.ts";

/** What `codecall:execute` would refuse in the script. It runs nothing, and leaves no audit event. */
export async function checkScript(insider: Insider, script: string): Promise<Problem[]> {
  const { settings, policy } = insider.runtime;
  const { limits } = settings;
  const access = await policy.accessFor(insider.context);
  const namespaces = new Namespaces(access, limits.dialect);
  const task = { face: { hasToolGlobals: true }, request: { script }, limits };
  const verdict = await compileScript(insider, task, namespaces.names);

  if (verdict.kind === "syntax") {
    return [{ line: verdict.line, column: verdict.column, severity: "error", message: verdict.reason }];
  }
  if (verdict.kind === "refused") {
    return verdict.issues.map(({ code, line, text }) => ({ line, severity: "error", message: `${code}: ${text}` }));
  }
  return verdict.program.tools.flatMap((mention): Problem[] => {
    const ending = checkNames({ ...verdict.program, tools: [mention] }, access, namespaces, () => {});
    if (ending?.kind !== "tool") return [];
    const hint = toolHint(ending, access, listedName("search", settings)) ?? "";
    // Without diagnostics the script starts, and fails only if it reaches the call.
    const severity = limits.diagnostics ? "error" : "warning";
    return [{ line: mention.line, severity, message: `${ending.error.message}. ${hint}` }];
  });
}
