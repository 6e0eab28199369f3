// What a result must say for its value to be taken as right. Unlike advice, it does not depend on `vm.diagnostics`.
import { isRecord, tryParse } from "../data/json.js";
import { describeRounded, type Rounded } from "../gate/rounded-numbers.js";
import type { ScriptEnd } from "../model/script-end.js";
import type { Observations } from "./observations.js";
import { quoteNames } from "./tool-names.js";

/** `rounded` is in what the script returned or stored. */
export function cautionsOn(end: ScriptEnd, observations: Observations, rounded: Rounded | undefined): string[] {
  const { omissions, linkReaders, longIntegers, results } = observations;
  const nulled = (end.kind === "returned" ? end.nulled : undefined) ?? observations.nulled;
  return [
    omissions.size > 0 &&
      "`omitted` lists what tools sent beside the value that the script got. { raw: true } as a call's last argument gives every block.",
    linkReaders.size > 0 &&
      `To read a link, use ${[...linkReaders].map((name) => `callTool(${JSON.stringify(name)}, { uri })`).join(" or ")}.`,
    longIntegers.quoted.size > 0 &&
      `Integers too long for a number came as strings from ${quoteNames(longIntegers.quoted)}. Pass them on as they are, and compute with BigInt.`,
    longIntegers.rounded.size > 0 &&
      `Integers above 2^53 from ${quoteNames(longIntegers.rounded)} may have been rounded on their way.`,
    rounded &&
      `What the script returned or stored holds ${describeRounded(rounded)}. Keep long integers as strings, as parseLiteral(text) does.`,
    nulled !== undefined && `${nulled} became null. ${wrapperNote(results) ?? ""}`.trim(),
  ].filter((caution) => typeof caution === "string");
}

/** Servers put a result that is no object into a field of its own, which a model overlooks. */
export function wrapperNote(results: ReadonlyMap<string, string>): string | undefined {
  for (const [tool, json] of [...results].toReversed()) {
    const field = /^\{"(value|result|content)":/.exec(json)?.[1];
    const value = field && tryParse(json);
    if (isRecord(value) && Object.keys(value).length === 1)
      return `"${tool}" gives { ${field} }, so read its .${field}.`;
  }
  return undefined;
}
