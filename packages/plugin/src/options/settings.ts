import type { SandboxOptions } from "#sandbox";
import { PATTERN_IDS } from "../gate/patterns.js";
import type { RunStore } from "../runs/store.js";
import { PRESETS, type Limits } from "./presets.js";
import type { CodeCallPluginOptions } from "./schema.js";

/** The options with the preset applied. */
export interface Settings extends Omit<CodeCallPluginOptions, "vm" | "sandbox" | "runs"> {
  readonly limits: Limits;
  readonly sandbox: SandboxOptions;
  /** Approvals park a run in the store even when failed runs are not kept. */
  readonly runs: { readonly enabled: boolean; readonly ttlMs: number; readonly store: RunStore | undefined };
}

const RUN_TTL_MS = 15 * 60_000;

export function resolveSettings({ vm, sandbox, runs, ...options }: CodeCallPluginOptions): Settings {
  const { preset: name, allowConsole: _, ...overrides } = vm;
  const { runs: keepsRuns, engine, maxActive, ...preset } = PRESETS[name];
  const { enabled: hasSidecar, maxScriptLengthWhenDisabled } = options.sidecar;
  const { patterns } = overrides;
  if (typeof patterns === "object" && patterns.default === undefined) {
    // Adding a pattern or an allowed pair leaves the built-in patterns as the preset has them.
    const rules = Object.fromEntries(PATTERN_IDS.map((id) => [id, patterns.rules?.[id] ?? preset.patterns]));
    overrides.patterns = { ...patterns, rules };
  }
  const given = { ...overrides, maxScriptLength: hasSidecar ? null : maxScriptLengthWhenDisabled };
  const chosen = Object.entries(given)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => [key, value ?? Infinity]);
  const runOptions = typeof runs === "object" ? runs : {};
  return {
    ...options,
    limits: { ...preset, ...Object.fromEntries(chosen) },
    sandbox: { ...sandbox, engine: sandbox.engine ?? engine, maxActive: sandbox.maxActive ?? maxActive },
    runs: { enabled: Boolean(runs ?? keepsRuns), ttlMs: runOptions.ttlMs ?? RUN_TTL_MS, store: runOptions.store },
  };
}
