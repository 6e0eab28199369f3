import type { ApprovalSettings } from "../../model/approval.js";
import type { HistoryStore } from "../../model/history.js";
import { PATTERN_IDS } from "../../model/patterns.js";
import { CODE_EXECUTION_PROFILE, PRESETS } from "../../model/presets.js";
import type { Profile } from "../../model/profile.js";
import type { Settings } from "../../model/settings.js";
import type { RunStore } from "../../model/store.js";
import { DEFAULT_MAX_QUEUED, type EngineOptions } from "./schema.js";

const RUN_TTL_MS = 15 * 60_000;
/** A person may be away from the console for a while. */
const CONSOLE_RUN_TTL_MS = 2 * 60 * 60_000;
const CONSOLE_WAIT_MS = 30_000;
const BACKGROUND_DEADLINE_MS = 30 * 60_000;
const HISTORY_AGE_MS = 30 * 24 * 60 * 60_000;
const HISTORY_BYTES = 256 * 1024 * 1024;
/** The `vm` options that bind `code_execution` too, when they are set. The rest are about execute's dialect or result. */
const SHARED_WITH_CODE_EXECUTION = [
  "memoryMb",
  "maxCallInputBytes",
  "maxCallResultBytes",
  "maxOperationsPerSecond",
  "toolErrors",
] as const;
/** What `vm.disabledGlobals` takes from `code_execution` too. The language's own globals are always there. */
const HELPERS = new Set(
  "AbortController AbortSignal Buffer CSV DOMParser Node XMLSerializer YAML crypto load parseLiteral store".split(" "),
);

/** How `full` and `metered` differ from the AgentScript presets, beside their profiles. */
export function presetSettings(preset: EngineOptions["vm"]["preset"]): Pick<Settings, "savesTokens" | "topK"> {
  const savesTokens = preset === "full" || preset === "metered";
  return { savesTokens, topK: savesTokens ? 5 : 8 };
}

/** `isNew` chooses the defaults that an app from before them does not expect: long jobs in the background, and plans. */
export function resolveSettings(
  options: Omit<EngineOptions, "topK"> & { topK?: number },
  { isNew = false } = {},
): Settings {
  const { topK, maxDefinitions, toolNames, includeTools, directCalls, vm, sandbox, sidecar, runs } = options;
  const { defaults, ...preset } = PRESETS[vm.preset];
  let { patterns } = vm;
  if (typeof patterns === "object" && patterns.default === undefined) {
    // Adding a pattern or an allowed pair leaves the built-in patterns as the preset has them.
    const { rules } = patterns;
    patterns = {
      ...patterns,
      rules: Object.fromEntries(PATTERN_IDS.map((id) => [id, rules?.[id] ?? preset.features.patterns])),
    };
  }
  const maxScriptLength = sidecar.enabled ? null : sidecar.maxScriptLengthWhenDisabled;
  const keepsRuns = Boolean(runs ?? defaults.runs);
  const keptValues = preset.features.keptValues && keepsRuns && vm.dialect !== "agentscript";
  // Without runs, the preview is all that a model can have of the result.
  const previewBytes = vm.maxOutputChars === undefined && keepsRuns ? undefined : null;
  const profile = override(preset, { ...vm, patterns, maxScriptLength, keptValues, previewBytes });
  const { strategy, language, synonymExpansion, learn = false, ...model } = options.embedding;
  const runOptions = typeof runs === "object" ? runs : {};
  const runsLong = vm.deadlineMs === undefined && (isNew || runOptions.replyWithinMs !== undefined);
  const tuning = presetSettings(vm.preset);
  // A tool may ask for a person by itself, which needs a run to wait in.
  const given = options.approvals ?? (tuning.savesTokens && keepsRuns ? {} : undefined);
  const approvals = given && resolveApprovals(given, isNew);
  return {
    ...tuning,
    ...(topK !== undefined && { topK }),
    maxDefinitions,
    toolNames,
    query: options.query ?? false,
    includeTools,
    directCalls,
    approvals,
    obeysToolMeta: tuning.savesTokens || approvals !== undefined,
    sidecar,
    profile,
    codeExecutionProfile: override(CODE_EXECUTION_PROFILE, {
      ...Object.fromEntries(SHARED_WITH_CODE_EXECUTION.map((key) => [key, vm[key]])),
      // A caller must not escape the patterns or its budget by picking the other tool.
      patterns: profile.features.patterns,
      callsPerMinute: profile.budgets.callsPerMinute,
      keptValues,
      disabledGlobals: vm.disabledGlobals?.filter((name) => HELPERS.has(name)),
    }),
    search: {
      language,
      synonyms: synonymExpansion && synonymExpansion.enabled && synonymExpansion,
      meaning: strategy === "ml" ? model : undefined,
    },
    learn,
    sandbox: {
      engine: sandbox.engine ?? defaults.engine,
      maxActive: sandbox.maxActive ?? defaults.maxActive,
      // A bound that an operator has set on scripts may be what protects the backend.
      maxWaiting:
        sandbox.maxWaiting ?? (sandbox.maxActive || sandbox.maxQueued < DEFAULT_MAX_QUEUED ? 0 : defaults.maxWaiting),
      maxQueued: sandbox.maxQueued,
      fairShare: sandbox.fairShare ?? true,
    },
    runs: {
      ...runOptions,
      enabled: keepsRuns,
      ttlMs: runOptions.ttlMs ?? (approvals?.via.includes("console") ? CONSOLE_RUN_TTL_MS : RUN_TTL_MS),
      backgroundDeadlineMs:
        runOptions.backgroundDeadlineMs ?? Math.max(profile.budgets.deadlineMs, runsLong ? BACKGROUND_DEADLINE_MS : 0),
    },
    history: resolveHistory(options.history, runOptions.store),
  };
}

function resolveApprovals(given: NonNullable<EngineOptions["approvals"]>, plans: boolean): ApprovalSettings {
  const { rules = [], plan = plans, via = ["elicitation"] } = given;
  return {
    ...given,
    rules: rules.map(({ tools, action }) => ({ tools: [tools].flat(), action })),
    plan,
    via,
    waitMs: given.waitMs ?? (via.includes("console") ? CONSOLE_WAIT_MS : undefined),
  };
}

/** A run store that can keep history does, unless the options say otherwise. */
function resolveHistory(given: EngineOptions["history"], runStore: RunStore | undefined): Settings["history"] {
  if (given === false) return undefined;
  const { samples = true, maxAgeMs = HISTORY_AGE_MS, maxBytes = HISTORY_BYTES } = given ?? {};
  const store = given?.store ?? (runStore && keepsHistory(runStore) ? runStore : undefined);
  if (given && !store) throw new TypeError("history needs a store, such as sqliteStore(path) from codecall/stores");
  return store && { store, samples, maxAgeMs, maxBytes };
}

function keepsHistory(store: RunStore): store is RunStore & HistoryStore {
  return "appendHistory" in store;
}

/** Each value replaces the field of its name, in whichever part has one. `null` lifts a limit. */
function override({ budgets, language, features }: Profile, values: Record<string, unknown>): Profile {
  const apply = <Part extends object>(part: Part): Part => {
    const chosen = Object.entries(values).filter(([key, value]) => key in part && value !== undefined);
    return { ...part, ...Object.fromEntries(chosen.map(([key, value]) => [key, value ?? Infinity])) };
  };
  return { budgets: apply(budgets), language: apply(language), features: apply(features) };
}
