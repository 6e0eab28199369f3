import { Namespaces, compileScript, findRefusedName, toolHint } from "#core/plugin";
import type { Problem } from "../problem.ts";
import type { Insider } from "./insider.ts";

/** What `codecall:execute` would refuse in the script. It runs nothing, and leaves no audit event. */
export async function checkScript({ hosted: { engine }, context }: Insider, script: string): Promise<Problem[]> {
  const { language, features } = engine.settings.profile;
  const access = await engine.policy.accessFor({ context });
  const namespaces = new Namespaces(access, language.dialect);
  const { verdict } = await compileScript(
    engine,
    { api: engine.scriptApi, input: { script }, namespaces },
    context.signal,
  );

  if (verdict.kind === "syntax") {
    return [{ line: verdict.line, column: verdict.column, severity: "error", message: verdict.reason }];
  }
  if (verdict.kind === "refused") {
    return verdict.issues.map(({ code, line, text }) => ({ line, severity: "error", message: `${code}: ${text}` }));
  }
  return verdict.program.tools.flatMap((mention): Problem[] => {
    const error = findRefusedName([mention], access, namespaces)?.end.error;
    if (!error) return [];
    const hint = toolHint(error, access, engine);
    // Without diagnostics the script starts, and fails only if it reaches the call.
    const severity = features.diagnostics ? "error" : "warning";
    return [{ line: mention.line, severity, message: `${error.message}. ${hint}` }];
  });
}
