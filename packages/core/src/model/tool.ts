export type JsonSchema = Record<string, unknown>;

/** What a tool says of its own behaviour. The names are those of MCP. */
export interface ToolAnnotations {
  title?: string;
  /** Without it, a call counts as a write: it is journalled as one, and `approvals` may hold it. */
  readOnlyHint?: boolean;
  /** `false` exempts a write from `approvals.require: "destructive"`. */
  destructiveHint?: boolean;
  /** Lets a resumed script send a write again whose outcome is unknown. */
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

/** A tool as a source lists it. */
export interface Tool {
  /** What scripts call it by. `mail.send` is also a method of the global `mail`. */
  readonly name: string;
  /** The app or server that it belongs to. */
  readonly appId?: string;
  /** Tells it from another tool of the same name. Default: `<appId>:<name>`, or the name alone. */
  readonly fullName?: string;
  /** Other names that a call may use. */
  readonly aliases?: readonly string[];
  readonly title?: string;
  readonly description?: string;
  readonly inputSchema: JsonSchema;
  readonly outputSchema?: JsonSchema;
  /** @internal Set when `outputSchema` only describes. It is then not listed to a client, which would refuse a result by it. */
  readonly outputIsHint?: boolean;
  readonly annotations?: ToolAnnotations;
  /** More words that search finds it by. */
  readonly tags?: readonly string[];
  readonly examples?: readonly { readonly description: string; readonly input: Record<string, unknown> }[];
  /** Listed as given, where a client is shown the tool itself. */
  readonly _meta?: Record<string, unknown>;
  /** @internal Set on a tool with its own `needsApproval`. With `depends`, its source's `checkInput` judges each call. */
  readonly approval?: "always" | "depends";
  /** @internal Set on a tool that we add to an app, through which its resources are read or listed. */
  readonly resources?: "read" | "list";
}

/** One part of a result: text, an image, audio, a resource or a link. */
export interface ContentBlock {
  readonly type: string;
  readonly [field: string]: unknown;
}

/** A result in several parts, in the form that MCP gives it. Runs are stored in this form too. */
export interface ToolResult {
  readonly content: readonly ContentBlock[];
  readonly structuredContent?: unknown;
  readonly isError?: boolean;
  readonly _meta?: Record<string, unknown>;
}

/**
 * In a result's `_meta`, set by its source: `"quoted"` when the long integers of `structuredContent` have become
 * strings, and `"rounded"` when its transport may have changed them.
 */
export const LONG_INTEGERS_KEY = "codecall/longIntegers";

export function fullNameOf({ fullName, appId, name }: Tool): string {
  return fullName ?? (appId === undefined ? name : `${appId}:${name}`);
}

export function isWrite(tool: Tool): boolean {
  return tool.annotations?.readOnlyHint !== true;
}

export function textsOf({ content }: ToolResult): string[] {
  const texts: string[] = [];
  for (const { type, text } of content) if (type === "text" && typeof text === "string") texts.push(text);
  return texts;
}

/** The last text of a result whose `_meta.next` is the input for its next page. A run that gets that page drops it. */
export function nextPageNote(next: Record<string, unknown>): string {
  return `This is one page of several. Unless the script went on, call again with ${JSON.stringify(next)}`;
}
