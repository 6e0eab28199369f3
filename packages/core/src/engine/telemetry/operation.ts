// Guarantees: a span or a metric holds only the name of a registered tool, numbers, codes from closed lists, and how
// a request came. No message goes in, and no name or code that a model, a script or a tool chose.
import { SpanKind, SpanStatusCode, context, isSpanContextValid, trace } from "@opentelemetry/api";
import type { Attributes, Context, Histogram, Span } from "@opentelemetry/api";
import type { ErrorCode } from "../../model/errors.js";
import { SCOPE_NAME } from "./instruments.js";

export type SpanOutcome = "ok" | "paused" | { readonly error: string };

/** A tool may give any code, and could put data in it. These are the host's and the gate's own. */
const KNOWN_CODES: ReadonlySet<string> = new Set<ErrorCode>([
  "APPROVAL_DECLINED",
  "APPROVAL_UNAVAILABLE",
  "AUTHORITY_DENIED",
  "CANCELLED",
  "CONCURRENCY_LIMIT",
  "EXECUTION_TIMEOUT",
  "INPUT_REQUIRED",
  "INVALID_INPUT",
  "INVALID_OUTPUT",
  "RATE_LIMIT_EXCEEDED",
  "RATE_LIMIT_UNAVAILABLE",
  "RUN_BUSY",
  "RUN_NOT_FOUND",
  "RUN_STORE_UNAVAILABLE",
  "SERVER_ERROR",
  "TOOL_EXECUTION_ERROR",
  "TOOL_NOT_FOUND",
]);

/** One call of a tool or a meta-tool: a span, and a point in a histogram. */
export class Operation {
  /** The parent of whatever happens inside it. */
  readonly context: Context;
  readonly #since = performance.now();
  #ended = false;

  private constructor(
    private readonly name: string,
    readonly span: Span,
    parent: Context,
    private readonly histogram: Histogram | undefined,
  ) {
    this.context = trace.setSpan(parent, span);
  }

  /** Undefined when nothing would record it. `served` describes the request of a client, if this answers one. */
  static start(
    name: string,
    parent: Context,
    histogram: Histogram | undefined,
    served?: Attributes,
  ): Operation | undefined {
    const attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name, ...served };
    const kind = served ? SpanKind.SERVER : SpanKind.INTERNAL;
    const span = trace.getTracer(SCOPE_NAME).startSpan(`execute_tool ${name}`, { kind, attributes }, parent);
    return histogram || isSpanContextValid(span.spanContext())
      ? new Operation(name, span, parent, histogram)
      : undefined;
  }

  run<Result>(task: () => Result): Result {
    return context.with(this.context, task);
  }

  /** Only the first outcome counts. */
  end(outcome: SpanOutcome): void {
    if (this.#ended) return;
    this.#ended = true;
    const failed = typeof outcome === "object";
    const attributes: Attributes = {
      "gen_ai.tool.name": this.name,
      "codecall.outcome": failed ? "error" : outcome,
      ...(failed && { "error.type": outcome.error }),
    };
    this.histogram?.record((performance.now() - this.#since) / 1000, attributes, this.context);
    if (failed) this.span.setStatus({ code: SpanStatusCode.ERROR });
    this.span.setAttributes(attributes).end();
  }
}

export function failureOutcome(code: unknown): SpanOutcome {
  return { error: typeof code === "string" && KNOWN_CODES.has(code) ? code : "TOOL_ERROR" };
}
