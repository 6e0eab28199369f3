import type { SandboxOptions } from "#sandbox";
import type { IndexOptions, MeaningOptions } from "#search";
import type { ApprovalSettings } from "./approval.js";
import type { HistoryLimits, HistoryStore } from "./history.js";
import type { Profile } from "./profile.js";
import type { RunStore } from "./store.js";
import type { Tool } from "./tool.js";

export type ToolFilter = (tool: Tool) => boolean;

export interface SidecarSettings {
  readonly enabled: boolean;
  readonly extractionThreshold: number;
  readonly maxReferenceSize: number;
  readonly maxTotalSize: number;
  readonly maxResolvedSize: number;
  readonly allowComposites: boolean;
}

/** The options, complete, with the preset applied. */
export interface Settings {
  /** For execute. Its features also shape search, describe and invoke. */
  readonly profile: Profile;
  readonly codeExecutionProfile: Profile;
  /**
   * Set for `full` and `metered`. The listing is short and names the apps, a search gives fewer hits and
   * puts deprecated tools last, and describe has a budget for each tool.
   */
  readonly savesTokens: boolean;
  readonly topK: number;
  readonly maxDefinitions?: number;
  readonly toolNames: "original" | "portable";
  /** Whether there is a meta-tool for scripts that only read. */
  readonly query: boolean;
  readonly includeTools?: ToolFilter;
  readonly directCalls?: {
    readonly enabled: boolean;
    readonly allowedTools?: readonly string[];
    readonly filter?: ToolFilter;
  };
  readonly search: Omit<IndexOptions, "meaning"> & { readonly meaning?: Omit<MeaningOptions, "log"> };
  /** Whether search learns from use: for each caller, or for all together. */
  readonly learn: boolean | "shared";
  readonly sidecar: SidecarSettings;
  readonly sandbox: Required<Omit<SandboxOptions, "expected">> & { readonly fairShare: boolean };
  /** Approvals park a run in the store even when failed runs are not kept. */
  readonly runs: {
    readonly enabled: boolean;
    readonly ttlMs: number;
    readonly store?: RunStore;
    readonly localOwner?: string;
    readonly replyWithinMs?: number;
    readonly backgroundDeadlineMs: number;
  };
  readonly history?: HistoryLimits & { readonly store: HistoryStore; readonly samples: boolean };
  readonly approvals?: ApprovalSettings;
  /** Whether a tool's `_meta` can ask for a person, or hide the tool. The AgentScript presets know neither. */
  readonly obeysToolMeta: boolean;
}

/** Whether runs have a record, from which a later request can go on. */
export function canResume({ runs, approvals }: Pick<Settings, "runs" | "approvals">): boolean {
  return runs.enabled || approvals !== undefined;
}
