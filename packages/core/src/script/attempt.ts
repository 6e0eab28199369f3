// One attempt at a script: from its text to how it ended, or to the calls that it waits for.
import type { Run } from "../gate/run.js";
import type { RunInput } from "../journal/run-record.js";
import { messages } from "../model/messages.js";
import { withDeadline } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import { cancelled, stopped, type ScriptEnd } from "../model/script-end.js";
import type { Access } from "../policy/access.js";
import { Namespaces } from "../policy/namespaces.js";
import type { ScriptApi } from "./api.js";
import { findRefusedName } from "./check-names.js";
import { compileScript, type AbsentAppUse } from "./compile.js";
import { Observations } from "./observations.js";
import { SandboxJob, type JobResult, type WaitingScript } from "./sandbox-job.js";
import type { ScriptServices } from "./services.js";

/** What is known of a script once it has ended. */
export interface EndedScript extends JobResult {
  readonly access: Access;
  readonly absentAppUses: readonly AbsentAppUse[];
}

export async function attemptScript(
  services: ScriptServices,
  request: EngineRequest,
  { api, input, run }: { api: ScriptApi; input: RunInput; run: Run },
): Promise<EndedScript | WaitingScript> {
  const profile = withDeadline(api.profile, input.deadlineMs);
  const access = (await services.policy.accessFor(request)).only(input.allowedTools, "allowedTools");
  const notRun = (end: ScriptEnd): EndedScript => ({
    end,
    logs: [],
    callCount: 0,
    abandonedCalls: 0,
    failedCalls: 0,
    observations: new Observations(),
    access,
    absentAppUses: [],
  });
  const { maxScriptLength } = profile.budgets;
  if (input.script.length > maxScriptLength)
    return notRun(stopped("SCRIPT_SIZE", messages.scriptTooLarge(input.script.length, maxScriptLength)));

  const table = new Namespaces(access, profile.language.dialect);
  const { verdict, absentAppUses } = await compileScript(services, { api, input, namespaces: table }, request.signal);
  if (request.signal.aborted) return notRun(cancelled());
  if (verdict.kind === "refused") {
    const [issue] = verdict.issues;
    if (issue?.code === "COMPILER_BUSY") return notRun(stopped("SANDBOX_BUSY", issue.text));
    request.emit({ type: "script:refused", code: issue?.code, reason: issue?.text });
  }
  if (verdict.kind !== "ok") return notRun(verdict);
  const { program } = verdict;
  const refused = profile.features.diagnostics ? findRefusedName(program.tools, access, table) : undefined;
  if (refused) {
    request.emit({ type: "access:refused", name: refused.end.error.toolName, ...refused.refusal });
    return notRun(refused.end);
  }

  const namespaces = program.namespaces.map(
    (name) => [name, [...table.methods(name)].map(([method, tool]) => [method, access.nameOf(tool)] as const)] as const,
  );
  const result = await new SandboxJob(services, request, {
    api,
    input,
    profile,
    program,
    access,
    namespaces,
    run,
  }).run();
  return "held" in result ? result : { ...result, access, absentAppUses };
}
