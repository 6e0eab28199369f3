import { PATTERN_IDS } from "../../model/patterns.js";
import { CODE_EXECUTION_PROFILE, PRESETS } from "../../model/presets.js";
import type { Profile } from "../../model/profile.js";
import type { Settings } from "../../model/settings.js";
import type { EngineOptions } from "./schema.js";

const RUN_TTL_MS = 15 * 60_000;
/** The `vm` options that bind `code_execution` too, when they are set. The rest are about execute's dialect or result. */
const SHARED_WITH_CODE_EXECUTION = [
  "memoryMb",
  "maxCallInputBytes",
  "maxCallResultBytes",
  "maxOperationsPerSecond",
  "toolErrors",
] as const;

export function resolveSettings(options: EngineOptions): Settings {
  const { topK, maxDefinitions, toolNames, includeTools, directCalls, approvals, vm, sandbox, sidecar, runs } = options;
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
  const profile = override(preset, { ...vm, patterns, maxScriptLength });
  const { strategy, language, synonymExpansion, ...model } = options.embedding;
  const runOptions = typeof runs === "object" ? runs : {};
  return {
    topK,
    maxDefinitions,
    toolNames,
    includeTools,
    directCalls,
    approvals,
    sidecar,
    profile,
    codeExecutionProfile: override(CODE_EXECUTION_PROFILE, {
      ...Object.fromEntries(SHARED_WITH_CODE_EXECUTION.map((key) => [key, vm[key]])),
      // A caller must not escape the patterns or its budget by picking the other tool.
      patterns: profile.features.patterns,
      callsPerMinute: profile.budgets.callsPerMinute,
    }),
    search: {
      language,
      synonyms: synonymExpansion && synonymExpansion.enabled && synonymExpansion,
      meaning: strategy === "ml" ? model : undefined,
    },
    sandbox: {
      engine: sandbox.engine ?? defaults.engine,
      maxActive: sandbox.maxActive ?? defaults.maxActive,
      maxQueued: sandbox.maxQueued,
      fairShare: sandbox.fairShare ?? true,
    },
    runs: { enabled: Boolean(runs ?? defaults.runs), ttlMs: runOptions.ttlMs ?? RUN_TTL_MS, store: runOptions.store },
  };
}

/** Each value replaces the field of its name, in whichever part has one. `null` lifts a limit. */
function override({ budgets, language, features }: Profile, values: Record<string, unknown>): Profile {
  const apply = <Part extends object>(part: Part): Part => {
    const chosen = Object.entries(values).filter(([key, value]) => key in part && value !== undefined);
    return { ...part, ...Object.fromEntries(chosen.map(([key, value]) => [key, value ?? Infinity])) };
  };
  return { budgets: apply(budgets), language: apply(language), features: apply(features) };
}
