import {
  type CallToolResult,
  Client,
  type GetPromptResult,
  type Prompt,
  ProtocolError,
  type ReadResourceResult,
  type Resource,
  type ResourceTemplateType,
  StreamableHTTPClientTransport,
  type Tool,
} from "@modelcontextprotocol/client";

type Decision = "allow" | "allow-tool" | "decline";
/** An answer, or a function that gives one for the text that a user would be shown. */
export type Approver = Decision | ((question: string) => Decision | Promise<Decision>);

export interface Failure {
  /** A tool's `_meta.code`, or a JSON-RPC error's number. */
  code: string | number | undefined;
  message: string;
}

/** A server's answer, good or bad. */
export abstract class Answer<Raw> {
  /** The MCP result. After a JSON-RPC error, an empty one. */
  readonly raw: Raw;
  readonly error: Failure | undefined;
  readonly durationMs: number;

  constructor(raw: Raw, error: Failure | undefined, durationMs: number) {
    this.raw = raw;
    this.error = error;
    this.durationMs = durationMs;
  }

  get isError(): boolean {
    return this.error !== undefined;
  }

  get isSuccess(): boolean {
    return !this.isError;
  }

  /** The first text block. */
  abstract text(): string | undefined;
  abstract mimeType(): string | undefined;

  /** The first text block, parsed. Throws if it is not JSON. */
  // oxlint-disable-next-line typescript/no-explicit-any -- like JSON.parse, so that a test can read any field
  json<T = any>(): T {
    const text = this.text();
    try {
      return JSON.parse(text ?? "") as T;
    } catch (cause) {
      throw new Error(`The result is not JSON: ${text ?? this.error?.message ?? "it has no text"}`, { cause });
    }
  }
}

export class ToolResult extends Answer<CallToolResult> {
  text(): string | undefined {
    return firstText(this.raw);
  }

  mimeType(): string | undefined {
    return firstMimeType(this.raw);
  }
}

export class ResourceResult extends Answer<ReadResourceResult> {
  text(): string | undefined {
    return this.raw.contents.find((content) => "text" in content)?.text;
  }

  mimeType(): string | undefined {
    return this.raw.contents[0]?.mimeType;
  }
}

class PromptResult extends Answer<GetPromptResult> {
  text(): string | undefined {
    return firstText({ content: this.raw.messages.map(({ content }) => content) });
  }

  mimeType(): string | undefined {
    return firstMimeType({ content: this.raw.messages.map(({ content }) => content) });
  }
}

/** A prompt's result is the MCP result itself, so its answer is kept beside it. */
const promptAnswers = new WeakMap<object, PromptResult>();

export function answerOf(result: unknown): Answer<unknown> | undefined {
  return result instanceof Answer ? result : promptAnswers.get(Object(result));
}

export interface McpTestClient {
  tools: {
    list(): Promise<Tool[]>;
    /** Does not reject for a tool's failure. */
    call(name: string, args?: Record<string, unknown>): Promise<ToolResult>;
  };
  resources: {
    list(): Promise<Resource[]>;
    listTemplates(): Promise<ResourceTemplateType[]>;
    /** Does not reject for an unknown resource. */
    read(uri: string): Promise<ResourceResult>;
  };
  prompts: {
    list(): Promise<Prompt[]>;
    /** Rejects for an unknown prompt or a missing argument. */
    get(name: string, args?: Record<string, string>): Promise<GetPromptResult>;
  };
  /** The text of each approval that `approvals` has been asked for, in order. */
  questions: string[];
  /** The SDK's own client, for anything else. */
  client: Client;
}

export async function connect(
  url: string,
  headers: Record<string, string> | undefined,
  approver: Approver | undefined,
): Promise<McpTestClient> {
  const client = new Client(
    { name: "codecall-testing", version: "1" },
    { versionNegotiation: { mode: "auto" }, ...(approver && { capabilities: { elicitation: { form: {} } } }) },
  );
  const questions: string[] = [];
  if (approver) {
    client.setRequestHandler("elicitation/create", async ({ params }) => {
      const asksDecision = params.mode !== "url" && "decision" in params.requestedSchema.properties;
      if (!asksDecision) return { action: "cancel" };
      questions.push(params.message);
      const decision = checkedDecision(typeof approver === "function" ? await approver(params.message) : approver);
      return { action: "accept", content: { decision } };
    });
  }
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  return {
    client,
    questions,
    tools: {
      list: async () => (await client.listTools()).tools,
      async call(name, args = {}) {
        const { raw = { content: [] }, error, durationMs } = await attempt(client.callTool({ name, arguments: args }));
        const failure = raw.isError
          ? { code: raw._meta?.code as Failure["code"], message: firstText(raw) ?? "" }
          : error;
        return new ToolResult(raw, failure, durationMs);
      },
    },
    resources: {
      list: async () => (await client.listResources()).resources,
      listTemplates: async () => (await client.listResourceTemplates()).resourceTemplates,
      async read(uri) {
        const { raw = { contents: [] }, error, durationMs } = await attempt(client.readResource({ uri }));
        return new ResourceResult(raw, error, durationMs);
      },
    },
    prompts: {
      list: async () => (await client.listPrompts()).prompts,
      async get(name, args) {
        const start = performance.now();
        const raw = await client.getPrompt({ name, arguments: args });
        promptAnswers.set(raw, new PromptResult(raw, undefined, performance.now() - start));
        return raw;
      },
    },
  };
}

/** The server would take anything else for a no, and a test of a refusal would pass by accident. */
function checkedDecision(given: Decision): Decision {
  if (["allow", "allow-tool", "decline"].includes(given)) return given;
  throw new TypeError(`approvals must give "allow", "allow-tool" or "decline", not ${JSON.stringify(given)}`);
}

/** A JSON-RPC error is an answer. A broken connection is not, and fails the test. */
async function attempt<Raw>(request: Promise<Raw>): Promise<{ raw?: Raw; error?: Failure; durationMs: number }> {
  const start = performance.now();
  try {
    return { raw: await request, durationMs: performance.now() - start };
  } catch (error) {
    if (!(error instanceof ProtocolError)) throw error;
    return { error: { code: error.code, message: error.message }, durationMs: performance.now() - start };
  }
}

function firstMimeType({ content }: CallToolResult): string | undefined {
  return content.flatMap((block) => ("mimeType" in block ? (block.mimeType ?? []) : []))[0];
}

function firstText({ content }: CallToolResult): string | undefined {
  return content.find((block) => block.type === "text")?.text;
}
