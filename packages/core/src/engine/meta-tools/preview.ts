import { shorten } from "#schema";
import { randomHex, utf8Length } from "../../data/text.js";
import type { Budgets } from "../../model/profile.js";
import type { ScriptValues } from "../../script/kept-values.js";

export interface Preview {
  readonly value: unknown;
  readonly counts: Record<string, number>;
  /** The key under which the next script can load the whole value. */
  readonly storedAs: string | undefined;
  readonly hint: string;
}

/** Stands in for a value that is over `vm.maxOutputChars`. `whole` is the value as the script returned it. */
export async function previewOf(
  { value, whole }: { value: unknown; whole: unknown },
  { maxOutputChars, previewBytes }: Budgets,
  values: ScriptValues | undefined,
): Promise<Preview> {
  const key = `result_${randomHex(8)}`;
  const storedAs = (await values?.keep(key, JSON.stringify(whole))) ? key : undefined;
  let cut = shorten(value, Math.min(maxOutputChars, previewBytes));
  // Bytes follow tokens better than characters do, in scripts such as Chinese.
  const json = JSON.stringify(cut);
  if (utf8Length(json) > 1.2 * previewBytes)
    cut = shorten(value, Math.floor((previewBytes * json.length) / utf8Length(json)));
  const advice = storedAs
    ? `In the next script, load("${storedAs}") gives all of it to filter, count or slice.`
    : "Return less: filter, count or slice in the script.";
  return { ...cut, storedAs, hint: `This is a preview; \`counts\` has the true lengths. ${advice}` };
}
