/** What an adapter knows of the tool call that made a request. An SDK's own tools get it, and no script does. */
export interface SdkCall {
  /** From the AI SDK: the options of the meta-tool's `execute`, and the `context` of each tool by its name. */
  readonly ai?: {
    readonly options: { readonly toolCallId: string; readonly messages: readonly unknown[] };
    readonly toolsContext?: Readonly<Record<string, unknown>>;
  };
  readonly openAi?: {
    readonly runContext: object;
    readonly agent: unknown;
    /** A guardrail wants the agent's whole run to end. */
    onTripwire(side: "input" | "output", name: string, output: object): void;
  };
}

/** The tool through which a model has its SDK ask a person. It is listed by the adapters alone. */
export const APPROVAL_TOOL = "ask_approval";
