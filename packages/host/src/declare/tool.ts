import type { Icon, ToolAnnotations } from "@modelcontextprotocol/server";
import { z } from "zod";
import { type Authorities, authoritiesSchema } from "../guards/authorities.js";
import { type Concurrency, type RateLimit, type Timeout, limitSchemas } from "../guards/limits.js";
import { type JsonSchema, isRecord } from "../json.js";
import { SURFACES, type Surface } from "../request.js";
import type { ToolContext } from "../tools/context.js";
import { type Class, Declarations, check, flag, text } from "./declarations.js";
import type { ToolDecorator } from "./tool-types.js";

export type Visibility = "public" | "hidden" | "internal";
export type ZodFields = Readonly<Record<string, z.ZodType>>;

/** A plugin adds its own fields by augmenting this interface. The host keeps the keys that it does not know. */
export interface ToolMetadata {
  /** It also answers to `<owner id>:<name>`. Of tools that share a name, the bare name reaches the first registered. */
  name: string;
  /** Replaces `name` on the wire. */
  id?: string;
  /** Other names that a call may use. */
  aliases?: readonly string[];
  title?: string;
  description?: string;
  /** Zod fields (`{}` for none), or a whole `z.object()`. */
  inputSchema: ZodFields | z.ZodType;
  /**
   * A value that does not match fails the call. With `"string"`, the text is sent bare, and `structuredContent` is
   * `{ content }`. A listing leaves out the patterns and formats that clients judge more strictly than Zod.
   */
  outputSchema?: ZodFields | z.ZodType | "string";
  /**
   * Listed as given. With `inputSchema: {}`, arguments reach the tool unchecked; `jsonSchemas()` of `codecall`
   * enforces it.
   */
  rawInputSchema?: JsonSchema;
  /** Listed as given. */
  rawOutputSchema?: JsonSchema;
  tags?: readonly string[];
  annotations?: ToolAnnotations;
  icons?: Icon[];
  /** Listed as given. */
  _meta?: Record<string, unknown>;
  examples?: readonly { description: string; input: Record<string, unknown>; output?: unknown }[];
  /** Default `"public"`. A hidden tool is unlisted; an internal one is reached only by another tool's `callTool`. */
  visibility?: Visibility;
  /** Means `visibility: "hidden"` when that is unset. */
  hideFromDiscovery?: boolean;
  /** Every client is on the surface `"mcp"`. A tool whose list leaves that out does not exist for clients. */
  availableWhen?: { surface?: readonly Surface[] };
  authorities?: Authorities;
  rateLimit?: RateLimit;
  concurrency?: Concurrency;
  timeout?: Timeout;
}

type InputOf<Schema> = Schema extends z.ZodType
  ? z.output<Schema>
  : keyof Schema extends never
    ? Record<string, unknown>
    : Schema extends ZodFields
      ? z.output<z.ZodObject<Schema>>
      : never;

export class FunctionTool {
  readonly metadata: ToolMetadata;
  readonly handler: (input: never, context: never) => unknown;

  constructor(metadata: ToolMetadata, handler: FunctionTool["handler"]) {
    if (typeof handler !== "function") throw new TypeError(`Tool "${metadata.name}" needs a handler function`);
    this.metadata = metadata;
    this.handler = handler;
  }
}

export type ToolDeclaration = Class<ToolContext> | FunctionTool;

const tools = new Declarations<ToolMetadata>("@Tool or tool(metadata)(handler)");

/**
 * The compiler refuses a class whose `execute` contradicts the schemas. To overrule it, type `metadata` as
 * `ToolMetadata`.
 */
export function Tool<Input extends ToolMetadata["inputSchema"], Output extends ToolMetadata["outputSchema"]>(
  metadata: Omit<ToolMetadata, "inputSchema" | "outputSchema"> & { inputSchema: Input; outputSchema?: Output },
): ToolDecorator<Input, Output> {
  checkTool(metadata);
  // The first of its two signatures exists for the compiler's message alone.
  return tools.decorator(metadata) as ToolDecorator<Input, Output>;
}

/** Declares a tool as a function: `tool({ name, inputSchema })((input, context) => ...)`. */
export function tool<Schema extends ToolMetadata["inputSchema"]>(
  metadata: Omit<ToolMetadata, "inputSchema"> & { inputSchema: Schema },
): (handler: (input: InputOf<Schema>, context: ToolContext<InputOf<Schema>>) => unknown) => FunctionTool {
  checkTool(metadata);
  return (handler) => new FunctionTool(metadata, handler);
}

export function toolMetadataOf(declaration: ToolDeclaration, where: string): ToolMetadata {
  return declaration instanceof FunctionTool ? declaration.metadata : tools.require(declaration, where);
}

export function isZodSchema(value: unknown): value is z.ZodType {
  return isRecord(value) && "_zod" in value;
}

const isSchema = (value: unknown): boolean =>
  isZodSchema(value) || (isRecord(value) && Object.values(value).every(isZodSchema));
const record = z.custom(isRecord, "Expected an object");

const metadataSchema = z.object({
  name: text,
  id: text.optional(),
  aliases: z.array(text).optional(),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: z.custom(isSchema, "Expected Zod 4 fields ({} for none) or a z.object(). JSON goes in rawInputSchema"),
  outputSchema: z
    .custom((value) => value === "string" || isSchema(value), 'Expected Zod 4 fields, a Zod 4 schema or "string"')
    .optional(),
  rawInputSchema: record.optional(),
  rawOutputSchema: record.optional(),
  tags: z.array(z.string()).optional(),
  annotations: z
    .object({
      title: z.string().optional(),
      readOnlyHint: flag,
      destructiveHint: flag,
      idempotentHint: flag,
      openWorldHint: flag,
    })
    .optional(),
  examples: z.array(z.object({ description: z.string(), input: record })).optional(),
  visibility: z.enum(["public", "hidden", "internal"]).optional(),
  hideFromDiscovery: flag,
  availableWhen: z.strictObject({ surface: z.array(z.enum(SURFACES)).optional() }).optional(),
  authorities: authoritiesSchema.optional(),
  ...limitSchemas,
});

function checkTool(metadata: ToolMetadata): void {
  check(metadataSchema, metadata, `tool "${metadata?.name}"`);
}
