// One attempt at a script: from its text to how it ended, or to the calls that it waits for.
import type { Run } from "../gate/run.js";
import { KeptValues } from "../journal/kept-values.js";
import type { RunInput } from "../journal/run-record.js";
import { messages } from "../model/messages.js";
import { withDeadline } from "../model/profile.js";
import type { EngineRequest } from "../model/request.js";
import { cancelled, stopped, type ScriptEnd } from "../model/script-end.js";
import type { Access } from "../policy/access.js";
import { Namespaces } from "../policy/namespaces.js";
import type { ScriptApi } from "./api.js";
import { cautionsOn } from "./cautions.js";
import { findRefusedName } from "./check-names.js";
import { compileScript, type AbsentAppUse } from "./compile.js";
import { Observations } from "./observations.js";
import { SandboxJob, type JobResult, type WaitingScript } from "./sandbox-job.js";
import type { ScriptServices } from "./services.js";
import { ScriptValues } from "./kept-values.js";

/** What is known of a script once it has ended. */
export interface EndedScript extends JobResult {
  readonly input: RunInput;
  /** The one that it ran under. */
  readonly api: ScriptApi;
  readonly access: Access;
  readonly absentAppUses: readonly AbsentAppUse[];
  /** What the result must say for its value to be taken as right. */
  readonly cautions: readonly string[];
  /** Set when more can be kept for the caller's next script. */
  readonly values?: ScriptValues;
}

const NOTHING_RAN = {
  logs: [],
  callCount: 0,
  abandonedCalls: 0,
  failedCalls: 0,
  awaitedTools: [],
  absentAppUses: [],
  cautions: [],
};

export async function attemptScript(
  services: ScriptServices,
  request: EngineRequest,
  { api: offered, input, run }: { api: ScriptApi; input: RunInput; run: Run },
): Promise<EndedScript | WaitingScript> {
  const { script: text } = input;
  const usable = await (offered.accessFor?.(input) ?? services.policy.accessFor(request));
  const access = usable.only(input.allowedTools, "allowedTools");
  const notRun = (end: ScriptEnd): EndedScript => ({
    ...NOTHING_RAN,
    end,
    observations: new Observations(),
    input,
    api: offered,
    access,
  });
  const { maxScriptLength } = offered.profile.budgets;
  if (text.length > maxScriptLength)
    return notRun(stopped("SCRIPT_SIZE", messages.scriptTooLarge(text.length, maxScriptLength)));

  const table = new Namespaces(access, offered.profile.language.dialect);
  const { api, verdict, absentAppUses } = await compileScript(
    services,
    { api: offered, input, namespaces: table },
    request.signal,
  );
  if (request.signal.aborted) return notRun(cancelled());
  if (verdict.kind === "refused") {
    const [issue] = verdict.issues;
    if (issue?.code === "COMPILER_BUSY") return notRun(stopped("SANDBOX_BUSY", issue.text, 1));
    request.emit({ type: "script:refused", code: issue?.code, reason: issue?.text });
  }
  if (verdict.kind !== "ok") return notRun(verdict);
  const { program } = verdict;
  const profile = withDeadline(api.profile, input.deadlineMs);
  const checksNames = profile.features.diagnostics || request.readOnly;
  const refused = checksNames ? findRefusedName(program.tools, access, table) : undefined;
  if (refused) {
    request.emit({ type: "access:refused", name: refused.end.error.toolName, ...refused.refusal });
    return notRun(refused.end);
  }

  const { roundedNumbers } = services;
  const watchesNumbers = profile.language.dialect === "javascript";
  if (watchesNumbers) roundedNumbers.see(request, text, "script");
  if (input.input !== undefined) roundedNumbers.see(request, JSON.stringify(input.input), "request");
  const namespaces = program.namespaces.map((name) => [name, table.bindings(name)] as const);
  const values = profile.features.keptValues ? valuesFor(services, request, run) : undefined;
  const job = new SandboxJob(services, request, { api, input, profile, program, access, namespaces, run, values });
  const result = await job.run();
  if ("held" in result) return result;
  const ended = { ...result, input, api, access, absentAppUses };
  if (!watchesNumbers || run.replay?.rehearsal) return { ...ended, cautions: [] };
  const rounded = roundedNumbers.find(request, () => jsonLeaving(result.end, values));
  const unkept = (await values?.commit()) ?? [];
  return { ...ended, values, cautions: [...cautionsOn(result.end, result.observations, rounded), ...unkept] };
}

/** What the script returned and stored, as one list. */
function jsonLeaving(end: ScriptEnd, values: ScriptValues | undefined): string {
  const returned = end.kind === "returned" ? JSON.stringify(end.value) : "";
  return `[${[returned, ...(values?.storedJson ?? [])].filter(Boolean).join()}]`;
}

function valuesFor(
  { store, settings, logger }: ScriptServices,
  { caller }: EngineRequest,
  { replay }: Run,
): ScriptValues | undefined {
  const { runOwner: owner } = caller;
  if (owner === undefined || !replay) return undefined;
  return new ScriptValues(new KeptValues({ store, ttlMs: settings.runs.ttlMs, owner, logger }), replay.journal);
}
