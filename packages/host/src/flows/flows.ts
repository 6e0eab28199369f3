import type { CallToolResult, InputRequiredResult, Tool } from "@modelcontextprotocol/server";
import type { AuthInfo } from "../identity.js";
import type { RpcInfo, Surface } from "../request.js";
import type { ToolContext } from "../tools/context.js";
import type { ToolEntry } from "../tools/entry.js";

/** Each flow's stages in order. Those under `always` run even after a failure or an early answer. */
export const FLOWS = {
  "tools:call-tool": {
    stages: [
      "parseInput",
      "findTool",
      "checkToolAuthorization",
      "checkEntryAuthorities",
      "createToolCallContext",
      "acquireQuota",
      "acquireSemaphore",
      "validateInput",
      "execute",
      "validateOutput",
    ],
    always: ["releaseSemaphore", "releaseQuota", "finalize"],
  },
  "tools:list-tools": {
    stages: ["parseInput", "findTools", "filterByAuthorities", "resolveConflicts", "parseTools"],
    always: [],
  },
} as const;

export type FlowName = keyof typeof FLOWS;
export type StageOf<Flow extends FlowName> = (typeof FLOWS)[Flow]["stages" | "always"][number];

interface CommonFields {
  authInfo: AuthInfo;
  surface: Surface;
  /** In the stages that always run: why the flow failed, if it did. */
  error?: Error;
}

export interface CallFields extends CommonFields {
  input: { name: string; arguments: Record<string, unknown> };
  /** `"server"` for a call that a tool made. */
  origin: "client" | "server";
  /** The tools whose `callTool` led here, outermost first. */
  parents: readonly ToolEntry[];
  /** @internal Set for a client's own call over MCP. */
  rpc?: RpcInfo;
  /** After `findTool`. */
  tool?: ToolEntry;
  /** After `createToolCallContext`. */
  toolContext?: ToolContext<Record<string, unknown>>;
  /** After `validateOutput`: the value that `finalize` turns into a result. */
  rawOutput?: unknown;
  /** After `finalize`. */
  output?: CallToolResult | InputRequiredResult;
}

export interface FoundTool {
  appName: string;
  tool: ToolEntry;
}

export interface ListFields extends CommonFields {
  /** After `findTools`. */
  tools?: FoundTool[];
  /** After `resolveConflicts`. */
  resolvedTools?: (FoundTool & { finalName: string })[];
  /** After `parseTools`. */
  output?: { tools: Tool[] };
}

type FieldsOf<Flow extends FlowName> = Flow extends "tools:call-tool" ? CallFields : ListFields;

export type FlowState<Fields> = Fields & {
  set<Key extends keyof Fields>(key: Key, value: Fields[Key]): void;
  set(fields: Partial<Fields>): void;
  /** The same fields, but reading an unset one throws. */
  readonly required: Required<Fields>;
};

/** What a hook gets. */
export interface FlowCtxOf<Flow extends FlowName> {
  readonly state: FlowState<FieldsOf<Flow>>;
  /**
   * Ends the flow with this answer: anything that a tool may return, or for a listing `{ tools }`. It skips the output
   * check.
   */
  respond(result: Flow extends "tools:call-tool" ? unknown : { tools: Tool[] }): never;
  fail(error: Error): never;
}
