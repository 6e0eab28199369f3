// The server's side of call_tool and call_tools. It adds the request's own two limits, and leaves the rest to the gate.
import { isRecord, Breach, toolErrorOf, unreadableRequest, type Face, type Limits, type Settled } from "#plugin";
import { z, type ToolContext } from "codecall/host";
import pLimit, { type LimitFunction } from "p-limit";
import type { Activity } from "../activity.js";
import { unavailable } from "../upstream/call.js";
import type { Upstream } from "../upstream/upstream.js";

type Gate = Parameters<NonNullable<Face["operations"]>>[1];

export interface CallRules {
  /** Zero is no limit. */
  readonly maxToolCalls: number;
  readonly maxParallel: number;
  /** Empty allows every server. */
  readonly allowedServers: readonly string[];
}

export interface CallSetting {
  readonly context: ToolContext;
  readonly upstreams: ReadonlyMap<string, Upstream>;
  readonly activity: Activity;
  readonly limits: Limits;
}

interface SlotError {
  readonly code: string;
  readonly message: string;
}

const callSchema = z.object({
  server: z.string().max(500),
  tool: z.string().max(500),
  args: z.custom<Record<string, unknown>>(isRecord),
});
const batchSchema = z.object({ calls: z.array(callSchema).max(100), maxParallel: z.int().min(1).max(32).optional() });
type Call = z.output<typeof callSchema>;

const TOOL_FAILURES = new Set(["TIMEOUT", "NOT_FOUND", "EXECUTION"]);
const SHED = new Set(["queue_full", "queue_timeout"]);

/** The calls of one attempt at a script. */
export class ScriptCalls {
  #spent = 0;

  constructor(
    private readonly gate: Gate,
    private readonly rules: CallRules,
    private readonly setting: CallSetting,
  ) {}

  /** Gives the JSON of a slot for each call. A refusal ends the script if the call came alone. */
  async answer(payload: string, alone: boolean): Promise<string> {
    const batch = batchSchema.safeParse(JSON.parse(payload)).data;
    if (!batch) throw unreadableRequest();
    const refusals = batch.calls.map((call) => this.#refusalOf(call));
    if (alone && refusals[0]) throw new Breach(refusals[0].code, refusals[0].message);

    // A server's tools are unknown until it has started. Waiting first keeps the calls in their order.
    const { upstreams, limits } = this.setting;
    await Promise.all(batch.calls.map(({ server }, index) => !refusals[index] && upstreams.get(server)?.start()));
    const queue = pLimit(batch.maxParallel ?? this.rules.maxParallel);
    let chars = 0;
    const slots = batch.calls.map(async (call, index) => {
      const outcome = refusals[index] ?? (await this.#send(call, queue));
      if (typeof outcome !== "string") return JSON.stringify({ ok: false, error: outcome });
      // A whole MCP result may hold its payload twice.
      if ((chars += outcome.length) > 2 * limits.maxCallResultBytes) {
        throw new Breach(
          "CALL_RESULT",
          `The results of one call or batch are limited to ${2 * limits.maxCallResultBytes} characters`,
        );
      }
      return `{"ok":true,"result":${outcome}}`;
    });
    return `[${(await Promise.all(slots)).join(",")}]`;
  }

  #refusalOf(call: Call): SlotError | undefined {
    const { maxToolCalls, allowedServers } = this.rules;
    if (maxToolCalls > 0 && ++this.#spent > maxToolCalls) {
      return this.#refuse(call, "MAX_TOOL_CALLS_EXCEEDED", `Exceeded maximum tool calls limit (${maxToolCalls})`);
    }
    if (allowedServers.length > 0 && !allowedServers.includes(call.server)) {
      return this.#refuse(call, "SERVER_NOT_ALLOWED", `Server '${call.server}' is not in the allowed servers list`);
    }
    return undefined;
  }

  async #send(call: Call, queue: LimitFunction): Promise<string | SlotError> {
    const name = `${call.server}.${call.tool}`;
    // With dots in names, "a" and "b.c" spell the same tool as "a.b" and "c". Only the named server's may run.
    const candidates = this.setting.context.scope.tools.findAll(name);
    const own = candidates.find(({ appId }) => appId === call.server);
    const settled: Settled =
      candidates.length > 0 && !own
        ? { ok: false, failure: { code: "ACCESS_DENIED" } }
        : await this.gate.call(own && candidates.length > 1 ? own.fullName : name, call.args, undefined, { queue });
    if (settled.ok) return settled.answer.raw;

    const { failure } = settled;
    const { message } = toolErrorOf(failure, name, this.setting.limits.toolErrors);
    if (TOOL_FAILURES.has(failure.code)) {
      return {
        code: failure.cause !== undefined && SHED.has(failure.cause) ? failure.cause : "UPSTREAM_ERROR",
        message,
      };
    }
    const upstream = this.setting.upstreams.get(call.server);
    if (failure.code === "ACCESS_DENIED" && !own && upstream?.obstacle !== undefined) {
      const barred = ["disabled", "quarantined"].includes(upstream.status.state);
      return this.#refuse(
        call,
        barred ? "ACCESS_DENIED" : "UPSTREAM_ERROR",
        unavailable(call.server, upstream.obstacle).message,
      );
    }
    return this.#refuse(call, failure.code === "SELF_REFERENCE" ? "ACCESS_DENIED" : failure.code, message);
  }

  /** A call that reaches its tool is recorded there. */
  #refuse({ server, tool, args }: Call, code: string, message: string): SlotError {
    const { activity, context } = this.setting;
    activity.record(context, "tool_call", { server, tool, input: args, ok: false, error: code, durationMs: 0 });
    return { code, message };
  }
}
