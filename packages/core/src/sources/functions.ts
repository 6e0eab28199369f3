// Plain functions as a source. A tool of the AI SDK is one, with a few more fields.
import { isRecord } from "../data/json.js";
import { messageOf } from "../data/text.js";
import type {
  SourceCallContext,
  CallOutcome,
  CheckContext,
  InputCheck,
  Source,
  ToolCallContext,
} from "../model/source.js";
import type { Tool } from "../model/tool.js";
import { cancelledCall, failed, failureOfThrown, invalidInput } from "./failures.js";
import { enforce, type EnforcedSchema, type OldZodSchema, type StandardSchema, type ToolSchema } from "./schemas.js";
import type { AiSchema } from "./sdk/ai-schema.js";
import {
  aiOptionsOf,
  isAsyncIterable,
  lastOf,
  outcomeOfModelOutput,
  type AiToolOptions,
  type ModelOutput,
} from "./sdk/ai-tool.js";

/** What `execute` gets: the output of a Standard Schema, or else an object that has passed its JSON Schema. */
export type InputOf<Schema> =
  Schema extends StandardSchema<infer Output>
    ? Output
    : Schema extends OldZodSchema<infer Output>
      ? Output
      : Schema extends AiSchema<infer Output>
        ? Output
        : Record<string, unknown>;

/** A tool that is a function. Its name is its key in `tools`. */
export interface FunctionTool<Schema = unknown> extends Pick<
  Tool,
  "description" | "annotations" | "tags" | "examples"
> {
  /**
   * A Standard Schema or a JSON Schema, of an object. A call that does not fit is refused. Default: any object.
   *
   * `execute` gets a Standard Schema's output. Valibot's is shown to the model only through `toStandardJsonSchema`.
   * A JSON Schema (draft 4, 7, 2019-09 or, by default, 2020-12) adds no `default`, and one that cannot be enforced, as
   * with a remote `$ref`, stops the start. Its patterns run in your process, and `uniqueItems` takes quadratic time, so
   * put a `maxItems` beside it.
   */
  readonly inputSchema?: Schema;
  /** Tells the model what to expect. A result that does not fit fails the call. */
  readonly outputSchema?: ToolSchema;
  /**
   * A script gets what it returns, as JSON: a date as its ISO string, a BigInt as its digits, a `Map` as an object (or
   * pairs, if a key is no string), a `Set` as an array, and an async iterable as its last value. What JSON would lose
   * fails with `INVALID_OUTPUT`: `NaN`, an infinity, an invalid date, a cycle, a nested promise, or an instance with no
   * fields that JSON can see.
   *
   * What it throws fails the call. The model reads the error's `message`, less anything that looks like a credential,
   * and its `code`, `details` and `retryAfterSeconds`. The call then counts as having done nothing, unless the error is
   * a timeout, an abort or a lost connection. Set `effect: "unknown"` or `"none"` on the error where you know better.
   */
  execute(input: InputOf<Schema>, context: ToolCallContext): unknown;
  /** Whether a call waits for a person, whatever `approvals` allows. A function that throws says that it does. */
  readonly needsApproval?:
    | boolean
    | ((
        input: InputOf<Schema>,
        context: Pick<ToolCallContext, "context" | "signal">,
      ) => boolean | PromiseLike<boolean>);
}

/** What an app may add to an SDK's tool, as in `{ ...tool, annotations }`. */
type Additions = Pick<Tool, "annotations" | "tags" | "examples">;

/** The result of `tool()` in OpenAI Agents. */
export type OpenAiFunctionTool = Additions & {
  readonly type: "function";
  readonly name: string;
  readonly invoke: object;
};

/** A tool that the AI SDK has typed already. Its `inputSchema` is a union of all that the SDK takes, lazy schemas too. */
export type SdkToolOf<Schema> = [Extract<Schema, () => AiSchema>] extends [never]
  ? never
  : Additions & { readonly inputSchema: Schema };

interface Declared extends Omit<FunctionTool, "description" | "needsApproval"> {
  readonly description?: string | ((options: { context: unknown }) => string);
  readonly needsApproval?: boolean | ((input: unknown, options: AiToolOptions) => unknown);
  readonly contextSchema?: ToolSchema;
  readonly inputExamples?: readonly { readonly input: Record<string, unknown> }[];
  readonly _meta?: Record<string, unknown>;
  toModelOutput?(call: { toolCallId: string; input: unknown; output: unknown }): ModelOutput | PromiseLike<ModelOutput>;
}

interface Implementation {
  readonly declared: Declared;
  readonly input: EnforcedSchema | undefined;
  readonly output: EnforcedSchema | undefined;
  readonly context: EnforcedSchema | undefined;
}

/** Rejects with a `TypeError` for a schema that cannot be enforced. */
export async function fromFunctions(functions: Readonly<Record<string, FunctionTool>>): Promise<Source> {
  const implementations = new Map<Tool, Implementation>();
  for (const [name, declared] of Object.entries(functions))
    implementations.set(...(await implement(name, declared as Declared)));
  const tools = [...implementations.keys()];
  // The engine passes only the tools that this source listed.
  const implementationOf = (tool: Tool): Implementation => implementations.get(tool) as Implementation;
  return {
    start({ logger }) {
      const names = tools.filter((tool) => isUndescribed(implementationOf(tool).input)).map(({ name }) => name);
      if (names.length === 0) return;
      const advice = "For Valibot, wrap each in toStandardJsonSchema() from @valibot/to-json-schema";
      logger.warn(`These tools' schemas are enforced, but give no JSON Schema to show the model. ${advice}`, { names });
    },
    tools: () => tools,
    checkInput: (tool, input, request) => check(tool, implementationOf(tool), input, request),
    call: (tool, input, context) => call(tool, implementationOf(tool), input, context),
  };
}

function isUndescribed(schema: EnforcedSchema | undefined): boolean {
  return schema !== undefined && schema.json === undefined;
}

async function implement(name: string, declared: Declared): Promise<[Tool, Implementation]> {
  const enforced = async (part: "input" | "output" | "context"): Promise<EnforcedSchema | undefined> => {
    // The options' schema has checked that each is one of the known kinds.
    const given = declared[`${part}Schema`] as ToolSchema | undefined;
    try {
      const schema = given && (await enforce(given, part === "output" ? part : "input"));
      if (part === "input" && ![schema?.json?.type ?? "object"].flat().includes("object"))
        throw new TypeError("a tool's input is an object, so put the value in a field");
      return schema;
    } catch (cause) {
      throw new TypeError(`The ${part}Schema of tool "${name}" cannot be used: ${messageOf(cause)}`, { cause });
    }
  };
  const [input, output, context] = [await enforced("input"), await enforced("output"), await enforced("context")];
  const { annotations, tags, inputExamples, needsApproval, _meta } = declared;
  const tool: Tool = {
    name,
    description: descriptionOf(name, declared),
    annotations,
    tags,
    examples: declared.examples ?? inputExamples?.map(({ input }) => ({ description: "An example", input })),
    inputSchema: { type: "object", ...input?.json },
    outputSchema: declared.toModelOutput ? undefined : output?.json,
    ...(_meta && { _meta }),
    ...(needsApproval && { approval: needsApproval === true ? "always" : "depends" }),
  };
  return [tool, { declared, input, output, context }];
}

/** One catalogue serves every request, so a function is asked once, and with an empty context. */
function descriptionOf(name: string, { description }: Declared): string | undefined {
  try {
    return typeof description === "function" ? description({ context: {} }) : description;
  } catch (cause) {
    throw new TypeError(`The description of tool "${name}" needs a request's context. Give it as a string`, { cause });
  }
}

/** Throws if the tool's context does not fit its `contextSchema`. */
async function optionsFor(
  name: string,
  { context: schema }: Implementation,
  { sdk, ...request }: CheckContext & Pick<SourceCallContext, "idempotencyKey">,
): Promise<AiToolOptions> {
  const options = aiOptionsOf(name, request, sdk);
  const checked = await schema?.check(options.context);
  // The problem would quote the context, which no model may see.
  if (checked && "problem" in checked)
    throw new TypeError(`The app gave "${name}" a context that does not fit its contextSchema`, {
      cause: checked.problem,
    });
  return checked ? { ...options, context: checked.value } : options;
}

async function check(
  { name }: Tool,
  implementation: Implementation,
  given: Record<string, unknown>,
  request: CheckContext,
): Promise<InputCheck> {
  const { declared, input } = implementation;
  const copy = structuredClone(given);
  const parsed = (await input?.check(copy)) ?? { value: copy };
  if ("problem" in parsed) return invalidInput(name, parsed.problem);
  // A JSON Schema only checks, so its defaults are the function's to apply.
  const shown = parsed.value !== copy && isRecord(parsed.value) ? parsed.value : undefined;
  if (typeof declared.needsApproval !== "function") return shown && { input: shown };
  const options = { ...(await optionsFor(name, implementation, request)), signal: request.signal };
  return { input: shown ?? given, needsNobody: !(await declared.needsApproval(parsed.value, options)) };
}

async function call(
  { name }: Tool,
  implementation: Implementation,
  given: Record<string, unknown>,
  { setSent, sdk, approved: _approved, ...context }: SourceCallContext,
): Promise<CallOutcome> {
  const { declared, input, output } = implementation;
  setSent(false);
  // A copy, since the function may change its argument, and events still refer to it.
  const copy = structuredClone(given);
  const parsed = (await input?.check(copy)) ?? { value: copy };
  if ("problem" in parsed) return invalidInput(name, parsed.problem);
  let value: unknown;
  let options: AiToolOptions;
  try {
    options = await optionsFor(name, implementation, { ...context, sdk });
    if (context.signal.aborted) return cancelledCall(name, "none");
    setSent(true);
    // The input has just passed the schema that gives it its type.
    const returned = declared.execute(parsed.value as never, { ...context, ...options });
    value = await (isAsyncIterable(returned) ? lastOf(returned, context) : returned);
  } catch (error) {
    return failureOfThrown(error, context.signal);
  }
  const unusable = (why: string): CallOutcome => failed("unknown", "INVALID_OUTPUT", `"${name}" ran, but ${why}`);
  const checked = (await output?.check(value)) ?? { value };
  if ("problem" in checked) return unusable(`its result does not fit its schema: ${checked.problem}`);
  if (!declared.toModelOutput) return { kind: "value", value: checked.value };
  try {
    const { toolCallId } = options;
    return outcomeOfModelOutput(
      await declared.toModelOutput({ toolCallId, input: parsed.value, output: value }),
      value,
    );
  } catch (error) {
    return unusable(`its result could not be converted: ${messageOf(error)}`);
  }
}
