import type { RunInput } from "../journal/run-record.js";
import type { EngineRequest } from "../model/request.js";
import { failureOfEnd, type ScriptEnd } from "../model/script-end.js";
import type { ScriptApi } from "../script/api.js";
import { attemptScript, type EndedScript } from "../script/attempt.js";
import type { ScriptServices } from "../script/services.js";
import { performRun } from "./lifecycle.js";
import type { RunServices } from "./services.js";
import type { RunEnd, RunTask } from "./task.js";

export interface ScriptTask<Result> extends Omit<RunTask<Result>, "attempt"> {
  readonly api: ScriptApi;
  /** Puts the end in the meta-tool's words. `complete` is false for a failure, or a result that lacks something. */
  present(script: EndedScript): Promise<{ readonly result: Result; readonly complete: boolean }>;
}

/**
 * Runs a script for a meta-tool, between one `script:start` event and exactly one that closes it. `input` is what ran,
 * which for a continued run comes from the store. A request that only waits for a run, or fetches its result, has
 * neither those events nor an `input`.
 */
export async function runScript<Result>(
  services: RunServices & ScriptServices,
  request: EngineRequest,
  { api, present, ...task }: ScriptTask<Result>,
): Promise<{ end: RunEnd<Result>; input?: Partial<RunInput> }> {
  const since = performance.now();
  let started: Partial<RunInput> | undefined;
  const start = (input: Partial<RunInput>): Partial<RunInput> => {
    if (!started) request.emit({ type: "script:start", script: input.script ?? "" });
    return (started ??= input);
  };
  let last: EndedScript | undefined;
  try {
    const end = await performRun<Result>(services, request, {
      ...task,
      async attempt(input, run) {
        start(input);
        const script = await attemptScript(services, request, { api, input, run });
        if ("held" in script) return { kind: "waiting", ...script };
        const { end } = (last = script);
        const outcome = end.kind === "returned" ? { value: end.value } : failureOfEnd(end);
        return { kind: "ended", outcome, stopped: wasStopped(end), ...(await present(script)) };
      },
    });
    if (end.kind === "running" || (end.kind === "ended" && end.earlier)) return { end };
    const input = start(task.input);
    const scriptEnd =
      end.kind === "ended" || end.kind === "planned" ? last?.end : end.kind === "refused" && stoppedBy(end.error);
    const callCount = last?.callCount ?? 0;
    request.emit(scriptEnd ? { type: "script:end", end: scriptEnd, callCount } : { type: "script:paused" }, since);
    return { end, input };
  } catch (error) {
    start(task.input);
    request.emit({ type: "script:error", error }, since);
    throw error;
  }
}

function stoppedBy(error: Extract<ScriptEnd, { kind: "stopped" }>["error"]): ScriptEnd {
  return { kind: "stopped", error };
}

function wasStopped(end: ScriptEnd): boolean {
  return end.kind === "timeout" || (end.kind === "stopped" && end.error.code !== "SANDBOX_CRASHED");
}
