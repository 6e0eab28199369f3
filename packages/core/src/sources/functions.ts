// Plain functions as a source.
import { isRecord } from "../data/json.js";
import { messageOf } from "../data/text.js";
import type { CallContext, CallOutcome, FailedOutcome, Source, ToolCallContext } from "../model/source.js";
import type { Tool } from "../model/tool.js";
import { cancelledCall, categoryOf, failed, invalidInput, isInterruption } from "./failures.js";
import { enforce, type EnforcedSchema, type OldZodSchema, type StandardSchema, type ToolSchema } from "./schemas.js";

/** What `execute` gets: the output of a Standard Schema, or else an object that has passed its JSON Schema. */
export type InputOf<Schema> =
  Schema extends StandardSchema<infer Output>
    ? Output
    : Schema extends OldZodSchema<infer Output>
      ? Output
      : Record<string, unknown>;

/** A tool that is a function. Its name is its key in `tools`. */
export interface FunctionTool<Schema = unknown> extends Pick<
  Tool,
  "description" | "annotations" | "tags" | "examples"
> {
  /** A Standard Schema or a JSON Schema, of an object. A call that does not fit is refused. Default: any object. */
  readonly inputSchema?: Schema;
  /** Tells the model what to expect. A result that does not fit fails the call. */
  readonly outputSchema?: ToolSchema;
  /**
   * A script gets what it returns, as JSON. What it throws fails the call, and the model reads the error's `message`,
   * `code` and `details`. The call then counts as having done nothing, unless the error is a timeout, an abort or a lost
   * connection, or has `effect: "unknown"`.
   */
  execute(input: InputOf<Schema>, context: ToolCallContext): unknown;
}

interface Implementation {
  readonly declared: FunctionTool;
  readonly input: EnforcedSchema | undefined;
  readonly output: EnforcedSchema | undefined;
}

/** Throws a `TypeError` for a schema that cannot be enforced. */
export function fromFunctions(functions: Readonly<Record<string, FunctionTool>>): Source {
  const implementations = new Map(Object.entries(functions).map(([name, declared]) => implement(name, declared)));
  const tools = [...implementations.keys()];
  return {
    start({ logger }) {
      const names = tools.filter((tool) => isUndescribed(implementations.get(tool)?.input)).map(({ name }) => name);
      if (names.length === 0) return;
      const advice = "For Valibot, wrap each in toStandardJsonSchema() from @valibot/to-json-schema";
      logger.warn(`These tools' schemas are enforced, but give no JSON Schema to show the model. ${advice}`, { names });
    },
    tools: () => tools,
    async checkInput(tool, given) {
      const copy = structuredClone(given);
      const parsed = await implementations.get(tool)?.input?.check(copy);
      if (parsed && "problem" in parsed) return invalidInput(tool.name, parsed.problem);
      // A JSON Schema only checks, so its defaults are the function's to apply.
      return parsed && parsed.value !== copy && isRecord(parsed.value) ? { input: parsed.value } : undefined;
    },
    // The engine calls only the tools that this source listed.
    call: (tool, input, context) => call(tool, implementations.get(tool) as Implementation, input, context),
  };
}

function isUndescribed(schema: EnforcedSchema | undefined): boolean {
  return schema !== undefined && schema.json === undefined;
}

function implement(name: string, declared: FunctionTool): [Tool, Implementation] {
  const { description, annotations, tags, examples } = declared;
  const [input, output] = (["input", "output"] as const).map((side) => {
    // The options' schema has checked that each is one of the two kinds.
    const schema = declared[`${side}Schema`] as ToolSchema | undefined;
    try {
      const enforced = schema && enforce(schema, side);
      if (side === "input" && ![enforced?.json?.type ?? "object"].flat().includes("object"))
        throw new TypeError("a tool's input is an object, so put the value in a field");
      return enforced;
    } catch (cause) {
      throw new TypeError(`The ${side}Schema of tool "${name}" cannot be used: ${messageOf(cause)}`, { cause });
    }
  });
  const inputSchema = { type: "object", ...input?.json };
  const tool = { name, description, annotations, tags, examples, inputSchema, outputSchema: output?.json };
  return [tool, { declared, input, output }];
}

async function call(
  { name }: Tool,
  { declared, input, output }: Implementation,
  given: Record<string, unknown>,
  { setSent, ...context }: CallContext,
): Promise<CallOutcome> {
  setSent(false);
  // A copy, since the function may change its argument, and events still refer to it.
  const copy = structuredClone(given);
  const parsed = (await input?.check(copy)) ?? { value: copy };
  if ("problem" in parsed) return invalidInput(name, parsed.problem);
  if (context.signal.aborted) return cancelledCall(name, "none");
  setSent(true);
  let value: unknown;
  try {
    // The input has just passed the schema that gives it its type.
    value = await declared.execute(parsed.value as never, context);
  } catch (error) {
    return failureOfThrown(error, context.signal);
  }
  const checked = (await output?.check(value)) ?? { value };
  if ("value" in checked) return { kind: "value", value: checked.value };
  return failed(
    "unknown",
    "INVALID_OUTPUT",
    `"${name}" ran, but its result does not fit its schema: ${checked.problem}`,
  );
}

function failureOfThrown(error: unknown, signal: AbortSignal): FailedOutcome {
  const { code, effect, retryAfterSeconds, details, message: own } = isRecord(error) ? error : {};
  const message = typeof own === "string" ? own : messageOf(error);
  const guessed = signal.aborted || isInterruption(error) ? "unknown" : "none";
  return {
    kind: "failure",
    effect: effect === "none" || effect === "unknown" ? effect : guessed,
    message,
    category: categoryOf(message),
    details,
    cause: error,
    ...(typeof code === "string" && { code }),
    ...(typeof retryAfterSeconds === "number" && { retryAfterSeconds }),
  };
}
