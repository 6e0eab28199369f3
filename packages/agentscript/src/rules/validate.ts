import type { CompileOptions, Dialect, Issue } from "../contract.js";
import type { Script } from "../script.js";
import { staticCallTarget } from "./call-target.js";
import { safeDestructuring } from "./destructuring.js";
import { noDynamicCode } from "./dynamic-code.js";
import { onlyArrowFunctions } from "./functions.js";
import { knownGlobals, noConsole, noDisabledNames, noGlobalObject } from "./globals.js";
import { noJsonCallbacks } from "./json-callbacks.js";
import { noInfiniteLoops, noOpenEndedLoops, onlyForOfLoops } from "./loops.js";
import { noModules } from "./modules.js";
import { noBuiltKeys, noMetaProgramming, noPrototypeNames } from "./prototypes.js";
import { noRegex } from "./regex.js";
import { noReservedPrefix } from "./reserved-prefix.js";
import { noHugeValues } from "./resources.js";
import type { Report, Rule } from "./rule.js";

/** The first group that finds anything is reported alone, so an operator's own settings speak first. */
const RULES: Record<Dialect, readonly (readonly Rule[])[]> = {
  agentscript: [
    [noConsole, noDisabledNames, onlyForOfLoops],
    [
      noPrototypeNames,
      knownGlobals,
      noOpenEndedLoops,
      noInfiniteLoops,
      onlyArrowFunctions,
      staticCallTarget,
      noDynamicCode,
      noGlobalObject,
      noBuiltKeys,
      noMetaProgramming,
      safeDestructuring,
      noRegex,
      noJsonCallbacks,
      noReservedPrefix,
      noHugeValues,
    ],
  ],
  javascript: [[noDisabledNames, onlyForOfLoops, noModules]],
};

/** Gives early, readable refusals. It is not the security boundary: the sandbox holds without it. */
export function validate(script: Script, options: CompileOptions): Issue[] {
  const issues: Issue[] = [];
  const report: Report = (node, code, text) => issues.push({ code, line: script.lineAt(node.start), text });
  for (const group of RULES[options.dialect]) {
    for (const rule of group) rule(script, report, options);
    if (issues.length > 0) break;
  }
  return issues;
}
