// The server's side of call_tool and call_tools. It adds the request's own two limits, and leaves the rest to the gate.
import pLimit, { type LimitFunction } from "p-limit";
import { z } from "zod";
import { isRecord } from "../../data/json.js";
import type { CallReply } from "../../gate/call.js";
import type { Gate } from "../../gate/gate.js";
import type { CallResult } from "../../journal/call-result.js";
import { StopError, unreadableRequest, type ErrorCode } from "../../model/errors.js";
import { isToolFailure, toolErrorOf } from "../../model/failure.js";
import type { EngineRequest } from "../../model/request.js";
import { fullNameOf, type Tool } from "../../model/tool.js";
import type { ScriptServices } from "../../script/services.js";
import { unavailable } from "../../sources/failures.js";

export interface CallRules {
  /** Zero is no limit. */
  readonly maxToolCalls: number;
  readonly maxParallel: number;
  /** Empty allows every server. */
  readonly allowedServers: readonly string[];
}

interface SlotError {
  readonly code: ErrorCode;
  readonly message: string;
}

const callSchema = z.object({
  server: z.string().max(500),
  tool: z.string().max(500),
  args: z.custom<Record<string, unknown>>(isRecord),
});
const batchSchema = z.object({ calls: z.array(callSchema).max(100), maxParallel: z.int().min(1).max(32).optional() });
type BatchCall = z.output<typeof callSchema>;

const QUEUE_REFUSALS: readonly ErrorCode[] = ["queue_full", "queue_timeout"];

/** An empty list allows every server. */
export function notAllowed(server: string, allowedServers: readonly string[]): SlotError | undefined {
  if (allowedServers.length === 0 || allowedServers.includes(server)) return undefined;
  return { code: "SERVER_NOT_ALLOWED", message: `Server '${server}' is not in the allowed servers list` };
}

/** The calls of one attempt at a script. */
export class ScriptCalls {
  #spent = 0;

  constructor(
    private readonly services: ScriptServices,
    private readonly request: EngineRequest,
    private readonly gate: Pick<Gate, "call">,
    private readonly rules: CallRules,
  ) {}

  /** Gives the JSON of a slot for each call. A refusal ends the script if the call came alone. */
  async answer(payload: string, alone: boolean): Promise<string> {
    const batch = batchSchema.safeParse(JSON.parse(payload)).data;
    if (!batch) throw unreadableRequest();
    const refusals = batch.calls.map((call) => this.#refusalOf(call));
    if (alone && refusals[0]) throw new StopError(refusals[0].code, refusals[0].message);

    // A server's tools are unknown until it has started. Waiting first keeps the calls in their order.
    const { registry, settings } = this.services;
    const { budgets } = settings.codeExecutionProfile;
    await Promise.all(
      batch.calls.map(({ server }, index) => !refusals[index] && registry.ready(this.request.signal, server)),
    );
    const queue = pLimit(batch.maxParallel ?? this.rules.maxParallel);
    let chars = 0;
    const slots = batch.calls.map(async (call, index) => {
      const outcome = refusals[index] ?? (await this.#send(call, queue));
      if (typeof outcome !== "string") return JSON.stringify({ ok: false, error: outcome });
      // A whole MCP result may hold its payload twice.
      if ((chars += outcome.length) > 2 * budgets.maxCallResultBytes) {
        throw new StopError(
          "CALL_RESULT",
          `The results of one call or batch are limited to ${2 * budgets.maxCallResultBytes} characters`,
        );
      }
      return `{"ok":true,${outcome}}`;
    });
    return `[${(await Promise.all(slots)).join(",")}]`;
  }

  /** Holds a call of `callTool` to the same two limits. `tool` is undefined for a name that the gate will refuse. */
  checkLimits(name: string, tool: Tool | undefined, args: BatchCall["args"]): void {
    const server = tool?.appId ?? name.split(".", 1)[0] ?? "";
    const refusal = this.#refusalOf({ server, tool: (tool?.name ?? name).replace(`${server}.`, ""), args });
    if (refusal) throw new StopError(refusal.code, refusal.message);
  }

  #refusalOf(call: BatchCall): SlotError | undefined {
    const { maxToolCalls, allowedServers } = this.rules;
    if (maxToolCalls > 0 && ++this.#spent > maxToolCalls) {
      return this.#refuse(call, "MAX_TOOL_CALLS_EXCEEDED", `Exceeded maximum tool calls limit (${maxToolCalls})`);
    }
    const refusal = notAllowed(call.server, allowedServers);
    return refusal && this.#refuse(call, refusal.code, refusal.message);
  }

  /** Gives the fields of a good slot, as JSON without its braces. */
  async #send(call: BatchCall, queue: LimitFunction): Promise<string | SlotError> {
    const name = `${call.server}.${call.tool}`;
    // With dots in names, "a" and "b.c" spell the same tool as "a.b" and "c". Only the named server's may run.
    const { registry, settings } = this.services;
    const candidates = registry.findAll(name);
    const own = candidates.find(({ appId }) => appId === call.server);
    const reply: CallReply =
      candidates.length > 0 && !own
        ? { ok: false, failure: { code: "ACCESS_DENIED" } }
        : await this.gate.call(own && candidates.length > 1 ? fullNameOf(own) : name, call.args, undefined, { queue });
    if (reply.ok) return reply.unreadable ? '"result":null' : fieldsOf(reply.result);

    const { failure } = reply;
    const { message } = toolErrorOf(failure, name, settings.codeExecutionProfile.features.toolErrors);
    if (isToolFailure(failure))
      return { code: QUEUE_REFUSALS.find((code) => code === failure.cause) ?? "UPSTREAM_ERROR", message };
    const isMissing = failure.code === "ACCESS_DENIED" && !own;
    const outage = isMissing ? registry.outages().find(({ appId }) => appId === call.server) : undefined;
    if (!outage) return this.#refuse(call, failure.code === "SELF_REFERENCE" ? "ACCESS_DENIED" : failure.code, message);
    const code = outage.state === "forbidden" ? "ACCESS_DENIED" : "UPSTREAM_ERROR";
    return this.#refuse(call, code, unavailable(call.server, outage.reason).message);
  }

  /** A call that reaches its tool has its events from the gate. */
  #refuse({ server, tool, args }: BatchCall, code: ErrorCode, message: string): SlotError {
    this.request.emit({ type: "call:refused", server, tool, input: args, code });
    return { code, message };
  }
}

/** The realm finds the payload in the result by itself, but would round its long integers. */
function fieldsOf(result: CallResult): string {
  const json = result.json("javascript");
  const payload = result.longIntegers === "quoted" && json[0] === "{" ? `,"payload":${json}` : "";
  return `"result":${result.raw}${payload}`;
}
