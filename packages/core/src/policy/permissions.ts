import type { RequestOrigin } from "../model/request.js";
import type { FailedOutcome } from "../model/source.js";
import type { Tool } from "../model/tool.js";

/** What a server that embeds the engine adds to its policy. A reason is a phrase that follows the tool's name. */
export interface Permissions {
  /** Whether the tool is one of CodeCall's own, which no script may call. */
  isMetaTool(tool: Tool): boolean;
  /** Why no caller may use the tool, if so. */
  barredFor(tool: Tool): string | undefined;
  /** Whether some callers may use the tool and others may not. */
  dependsOnCaller(tool: Tool): boolean;
  rightsOf(origin: Pick<RequestOrigin, "context" | "sdk">): Promise<Rights>;
  /** The refusal that a call would meet for its arguments. A recorded answer must pass the same test. */
  judgeInput(tool: Tool, input: Record<string, unknown>, origin: RequestOrigin): Promise<FailedOutcome | undefined>;
  /** The tools that a name means in a spelling of the server's own. */
  alsoNamed(name: string): readonly Tool[];
}

export interface Rights {
  /** The same for two requests whose rights are the same. */
  readonly key: string;
  refusalOf(tool: Tool): string | undefined;
}

/** Every caller may use every tool. */
export const NO_RESTRICTIONS: Permissions = {
  isMetaTool: () => false,
  barredFor: () => undefined,
  dependsOnCaller: () => false,
  rightsOf: async () => ({ key: "", refusalOf: () => undefined }),
  judgeInput: async () => undefined,
  alsoNamed: () => [],
};
