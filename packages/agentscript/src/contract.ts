export type Dialect = "agentscript" | "javascript";

/** Plain data, like the verdict, so that both can cross to another thread. */
export interface CompileOptions {
  readonly dialect: Dialect;
  /** Under `agentscript`, true adds `for (;;)`-style loops. Under `javascript`, true allows every loop. */
  readonly allowLoops: boolean;
  readonly disabledBuiltins: readonly string[];
  readonly disabledGlobals: readonly string[];
  /** The tool namespaces that this caller may name. */
  readonly namespaces: readonly string[];
  /** `javascript` only. `auto` strips types when the text is not JavaScript. Default: `auto`. */
  readonly types?: "auto" | "always" | "never";
  /**
   * `javascript` only. Whether a function that wraps the whole script is called for its value. When false, the value
   * is exactly the language's completion value, and `export` is refused. Default: true.
   */
  readonly callWrapper?: boolean;
  /** Set when large string literals become handles. */
  readonly sidecar?: { readonly extractionThreshold: number; readonly allowComposites: boolean };
}

/** A tool that the script names in its text: `callTool("a")`, or a call of a namespace's method. */
export type ToolMention =
  | { readonly kind: "name"; readonly name: string; readonly line: number }
  | { readonly kind: "method"; readonly namespace: string; readonly method: string; readonly line: number };

export interface Program {
  /** The body of an async function, on the script's own lines. It needs the globals that `GUARDS_SOURCE` builds. */
  readonly code: string;
  /** The offered namespaces that the script refers to. Each is expected as a global. */
  readonly namespaces: readonly string[];
  readonly tools: readonly ToolMention[];
  /** String literals that became handles, as `[handle, text]`. */
  readonly references: readonly (readonly [string, string])[];
}

export interface Issue {
  readonly code: string;
  readonly line: number;
  readonly text: string;
}

export type Verdict =
  | { readonly kind: "ok"; readonly program: Program }
  /** `message` is the whole `Failed to parse AgentScript code: ...`; `reason` is the parser's part, without its place. */
  | {
      readonly kind: "syntax";
      readonly message: string;
      readonly reason: string;
      readonly line: number;
      readonly column: number;
    }
  /** `message` is the whole `AgentScript validation failed: ...`. */
  | {
      readonly kind: "refused";
      readonly message: string;
      readonly issues: readonly Issue[];
    };
