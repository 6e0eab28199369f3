import { definitionsOf } from "../catalogue/describe.js";
import type { StartData } from "../guest/runtime.js";
import { newSeed } from "../journal/run-record.js";
import type { Profile } from "../model/profile.js";
import type { CompiledScript } from "./compiled-script.js";
import { MAX_KEY_LENGTH } from "./kept-values.js";

const WRITTEN_KEY = new RegExp(String.raw`\bload\(\s*(["'\x60])([^"'\x60\\$]{1,${MAX_KEY_LENGTH}})\1`, "g");

/** What the realm is told about a script. JSON turns `Infinity` into the `null` that it reads as no limit. */
export function startDataOf({ api, profile, namespaces, run, input, values }: CompiledScript): StartData {
  const { budgets, language, features } = profile;
  return {
    values: {
      rules: features.values,
      maxDepth: budgets.maxSanitizeDepth,
      maxProperties: budgets.maxSanitizeProperties,
      maxChars: budgets.maxResultBytes,
    },
    lines: features.diagnostics ? linesFor(profile) : undefined,
    realErrors: features.toolErrors !== "generic",
    looseInput: language.dialect === "javascript",
    maxParallelItems: budgets.maxParallelItems,
    namespaces,
    seed: run.replay?.head.seed ?? newSeed(),
    startedAt: run.replay?.head.startedAt,
    kept: values && { maxKeyLength: MAX_KEY_LENGTH },
    withheld: api.globals?.withheld ?? [],
    input: input.input,
  };
}

/** An input of fewer characters cannot nest too deep, or be too large. */
function linesFor({ budgets, features: { patterns } }: Profile): StartData["lines"] {
  const { maxSteps, maxOperationsPerSecond, maxCallInputBytes, maxCallDepth } = budgets;
  const mayStopAny = (patterns !== "audit" && patterns !== "off") || maxOperationsPerSecond < Infinity;
  return {
    afterCalls: mayStopAny ? 0 : maxSteps,
    afterChars: Math.min(maxCallInputBytes / 3, 2 * maxCallDepth, 10_000),
  };
}

/** For a realm that cannot block on the server, the answers that it would have asked for. */
export async function answersAhead({ access, input, values }: CompiledScript): Promise<StartData["unblocked"]> {
  const keys = new Set([...input.script.matchAll(WRITTEN_KEY)].map(([, , key = ""]) => key));
  const loading = values ? [...keys].map(async (key) => [key, await values.load(key)] as const) : [];
  return { tools: definitionsOf(access), values: await Promise.all(loading) };
}
