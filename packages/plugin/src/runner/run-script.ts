import type { Verdict } from "#agentscript";
import type { ToolContext } from "codecall/host";
import type { Trail } from "../audit.js";
import { messages } from "../messages.js";
import type { Limits } from "../options/presets.js";
import type { Access } from "../policy/access.js";
import { Namespaces } from "../policy/namespaces.js";
import { conduct, type Attempt, type Conclusion, type Session } from "../runs/conduct.js";
import type { RunRequest } from "../runs/run.js";
import { Runtime } from "../runtime.js";
import { noteScript } from "../telemetry/requests.js";
import { digest, messageOf } from "../text.js";
import { checkNames } from "./check-first.js";
import { cancelled, stopped, type Ending } from "./ending.js";
import { Execution, type Report, type Script } from "./execution.js";
import type { Face } from "./face.js";
import { Observations } from "./observations.js";
import { withProgress } from "./progress.js";

export interface ScriptTask<Result> {
  readonly face: Face;
  /** With `resume`, a field that is left out keeps its stored value. */
  readonly request: Partial<RunRequest>;
  readonly resume?: string;
  /** Puts the report in the meta-tool's words. `whole` is false for a failure, or a result that was cut. */
  present(report: Report, limits: Limits, access: Access): { readonly result: Result; readonly whole: boolean };
}

/** Runs a script for a meta-tool, between one opening audit event and exactly one closing one. */
export async function runScript<Result>(context: ToolContext, task: ScriptTask<Result>): Promise<Conclusion<Result>> {
  const session = context.get(Runtime).sessionFor(context);
  const audit = new ExecutionAudit(session.trail);
  const { face, request, resume } = task;
  let last: Report | undefined;
  try {
    const conclusion = await withProgress(context, "many calls", (onProgress) =>
      conduct<Result>(session, {
        face: face.name,
        request,
        resume,
        state: context.requestState,
        keeps: face.keepsRuns,
        async attempt(request, run): Promise<Attempt<Result>> {
          audit.start(request.script);
          const limits = face.limits(request);
          const access = (await session.runtime.policy.accessFor(context)).only(request.allowedTools, "allowedTools");
          const report = await attempt(session, { face, request, limits, access, run, onProgress });
          if ("waiting" in report) return { kind: "parked", waiting: report.waiting };
          last = report;
          const { result, whole } = task.present(report, limits, access);
          return { kind: "ended", end: result, whole };
        },
      }),
    );
    audit.start(request.script ?? "");
    if (conclusion.kind === "ended" && last) audit.ended(last);
    else if (conclusion.kind === "refused") audit.close("EXECUTION_FAILURE", { error: conclusion.error.message });
    else audit.close("EXECUTION_PAUSED", {});
    if (conclusion.kind === "refused") noteScript(context, { kind: "stopped", breach: conclusion.error });
    else noteScript(context, conclusion.kind === "ended" && last ? last.ending : "paused", last?.calls);
    return conclusion;
  } catch (error) {
    audit.start(request.script ?? "");
    audit.close("EXECUTION_FAILURE", { error: messageOf(error) });
    throw error;
  }
}

type Unchecked = Omit<Script, "program" | "namespaces">;

async function attempt(session: Session, script: Unchecked): ReturnType<Execution["run"]> {
  const { face, request, limits, access } = script;
  const unrun = (ending: Ending): Report => ({
    ending,
    logs: [],
    calls: 0,
    abandoned: 0,
    failed: 0,
    observations: new Observations(),
  });
  if (request.script.length > limits.maxScriptLength) {
    const message = messages.scriptTooLarge(request.script.length, limits.maxScriptLength);
    return unrun(stopped("SCRIPT_SIZE", message, "ScriptTooLargeError"));
  }

  const table = new Namespaces(access, limits.dialect);
  const verdict = await compileScript(session, script, face.hasToolGlobals ? table.names : []);
  if (session.context.signal.aborted) return unrun(cancelled());
  if (verdict.kind === "refused" && verdict.issues[0]?.code === "COMPILER_BUSY") {
    return unrun(stopped("SANDBOX_BUSY", verdict.issues[0].text, "SandboxBusyError"));
  }
  if (verdict.kind === "refused") {
    session.trail("SECURITY_AST_BLOCKED", { blocked: verdict.issues[0]?.code, reason: verdict.issues[0]?.text });
  }
  if (verdict.kind !== "ok") return unrun(verdict);
  const { program } = verdict;
  const misnamed = limits.diagnostics ? checkNames(program, access, table, session.trail) : undefined;
  if (misnamed) return unrun(misnamed);

  const namespaces = program.namespaces.map(
    (name) => [name, [...table.methods(name)].map(([method, tool]) => [method, access.nameOf(tool)] as const)] as const,
  );
  return new Execution(session, { ...script, program, namespaces }).run();
}

export function compileScript(
  { runtime, context }: Omit<Session, "trail">,
  {
    face,
    request,
    limits,
  }: Pick<Unchecked, "request" | "limits"> & { face: Pick<Face, "hasToolGlobals" | "compileOptions"> },
  namespaces: string[],
): Promise<Verdict> {
  const { dialect, allowLoops, disabledBuiltins, disabledGlobals } = limits;
  const { enabled, extractionThreshold, allowComposites } = runtime.settings.sidecar;
  const sidecar = enabled && face.hasToolGlobals ? { extractionThreshold, allowComposites } : undefined;
  const options = { dialect, allowLoops, disabledBuiltins, disabledGlobals, namespaces, sidecar };
  return runtime.compiler.compile(request.script, { ...options, ...face.compileOptions?.(request) }, context.signal);
}

class ExecutionAudit {
  readonly #since = performance.now();
  #script: { scriptHash: string; scriptLength: number } | undefined;

  constructor(private readonly trail: Trail) {}

  start(script: string): void {
    if (this.#script) return;
    this.#script = { scriptHash: `sh_${digest(script, 16)}`, scriptLength: script.length };
    this.trail("EXECUTION_START", this.#script);
  }

  ended({ ending, calls }: Report): void {
    if (ending.kind === "returned") return this.close("EXECUTION_SUCCESS", { toolCallCount: calls });
    if (ending.kind === "timeout") return this.close("EXECUTION_TIMEOUT", {});
    if (ending.kind === "stopped") return this.close("EXECUTION_FAILURE", { error: ending.breach.message });
    // A tool's own explanation may quote its arguments, which no event holds.
    const error =
      ending.kind === "tool" ? `Tool "${ending.error.toolName}" failed: ${ending.error.code}` : ending.message;
    this.close("EXECUTION_FAILURE", { error });
  }

  close(type: Parameters<Trail>[0], data: Record<string, unknown>): void {
    this.trail(type, { ...this.#script, ...data }, this.#since);
  }
}
