import { explainIssues } from "#schema";
import { z } from "zod";
import { isRecord } from "../../data/json.js";
import { listedName, type MetaToolName } from "../../model/meta-tools.js";
import type { Caller, EngineRequest } from "../../model/request.js";
import type { Progress } from "../../model/source.js";
import type { JsonSchema } from "../../model/tool.js";
import type { Engine } from "../engine.js";
import { notify } from "../listeners.js";
import { mendArguments, type MetaToolDefinition } from "../meta-tools/definition.js";
import { listedInput } from "../meta-tools/listed-input.js";
import { parseOptions } from "../options/explain.js";
import { callback } from "../options/schema.js";
import { failureOutcome } from "../telemetry/operation.js";
import { startRequestSpan } from "../telemetry/spans.js";
import type { RequestOptions } from "./code-call.js";
import type { OpenRequests } from "./open-requests.js";
import type { ListedTool, SdkRequest } from "./sdk-access.js";
import { fromStrict, strictSchema } from "./strict.js";

const requestOptionsSchema = z.strictObject({
  caller: z.string().min(1, "Invalid input: expected a string that is not empty").optional(),
  signal: z.instanceof(AbortSignal).optional(),
  context: z.unknown().optional(),
  onProgress: callback<(progress: Progress) => void>().optional(),
});

/** Throws a `ZodError`. A misspelt `caller` would otherwise make all users one, and a misplaced limit do nothing. */
export function checkRequestOptions(options: RequestOptions = {}): RequestOptions {
  const inInput = "It goes in the first argument";
  return parseOptions(requestOptionsSchema, options, "request options", { allowedTools: inInput, resume: inInput });
}

const toolsOptionsSchema = requestOptionsSchema.extend({ strict: z.boolean().optional() });

/** Throws a `ZodError`. `more` has an adapter's own options. */
export function checkToolsOptions<Options extends object>(options: Options, more: z.ZodRawShape = {}): Options {
  parseOptions(toolsOptionsSchema.extend(more), options, "request options");
  return options;
}

/** A meta-tool for code, and for a model. */
export interface ServedTool<Result> {
  call(input: unknown, options?: RequestOptions): Promise<Result>;
  forAgent(strict: boolean): ListedTool;
  /** Does other work as a request of this meta-tool. */
  perform(work: (request: EngineRequest) => Promise<Result>, options: SdkRequest): Promise<Result>;
}

export function serveMetaTool<Input, Result extends object>(
  engine: Engine,
  requests: OpenRequests,
  shortName: MetaToolName,
  { description, inputSchema: schema, annotations }: MetaToolDefinition<Input>,
  run: (request: EngineRequest, input: Input) => Promise<Result>,
): ServedTool<Result> {
  const { settings, logger } = engine;
  const name = listedName(shortName, settings);
  const { $schema: _dialect, ...inputSchema }: JsonSchema = z.toJSONSchema(schema, { io: "input" });

  const perform: ServedTool<Result>["perform"] = (answer, options) =>
    requests.run(options.signal, async (signal) => {
      const { context, onProgress, sdk, takesTickets } = options;
      const caller = callerOf(options.caller);
      const span = startRequestSpan(listedName(shortName, { toolNames: "original" }));
      const origin = {
        caller,
        signal,
        context,
        sdk,
        takesTickets,
        onProgress:
          onProgress && ((report: Progress) => notify(onProgress, report, logger, "A progress listener failed")),
      };
      const work = (): Promise<Result> => answer(engine.openRequest(origin, span));
      if (!span) return work();
      try {
        const result = await span.operation.run(work);
        const error = "error" in result && isRecord(result.error) ? failureOutcome(result.error.code) : undefined;
        span.operation.end(span.scriptOutcome ?? error ?? "ok");
        return result;
      } finally {
        span.operation.end({ error: "SERVER_ERROR" });
      }
    });

  const listed = listedInput(settings, shortName, inputSchema);
  return {
    perform,
    async call(input, options) {
      const misplaced = isRecord(input) && Object.keys(requestOptionsSchema.shape).find((key) => key in input);
      if (misplaced) throw new TypeError(`\`${misplaced}\` goes in the second argument of ${shortName}()`);
      const parsed = parseOptions(schema, mendArguments(settings, inputSchema, input), `input for ${shortName}`);
      return perform((request) => run(request, parsed), checkRequestOptions(options));
    },
    forAgent: (strict) => ({
      name,
      description,
      inputSchema: { ...structuredClone(strict ? strictSchema(listed) : listed), type: "object" },
      ...(annotations && { annotations }),
      async run(given, options) {
        const input = mendArguments(settings, inputSchema, strict ? fromStrict(inputSchema, given) : given);
        const { data, error } = schema.safeParse(input);
        if (error) {
          const message = explainIssues(inputSchema, input, error.issues);
          return { status: "invalid_input", error: { code: "INVALID_INPUT", message } };
        }
        return perform((request) => run(request, data), options);
      },
    }),
  };
}

/** The empty id is that of requests which name no caller, so nobody else may have it. */
function callerOf(name: string | undefined): Caller {
  if (name === undefined) return { id: "", runOwner: "", name, signedIn: false, competes: false };
  return { id: name, runOwner: name, name, signedIn: true, competes: true };
}
