// What a server's settings let through of what it lists.
import { matchesPattern } from "#core/sources";
import type { ServerTool } from "./content.js";
import type { Listing } from "./list-tools.js";
import type { ServerSettings } from "./options.js";
import { readOnlyWarnings, withReadOnlyHint } from "../upstream/read-only-tools.js";

export interface Offer {
  readonly own: readonly ServerTool[];
  /** Ours, for its resources. */
  readonly added: readonly ServerTool[];
  readonly withheld: number;
  /** Whether the settings shut out every tool that it has, or could have. It then offers nothing else either. */
  readonly isShut: boolean;
  readonly warnings: readonly string[];
}

export const NO_OFFER: Offer = { own: [], added: [], withheld: 0, isShut: true, warnings: [] };

export function offerOf({ tools, added, warnings }: Listing, settings: ServerSettings): Offer {
  const { enabledTools, disabledTools, readOnlyTools, readOnly } = settings;
  const isNamed = (name: string): boolean => {
    const isIn = (patterns: readonly string[]): boolean => patterns.some((pattern) => matchesPattern(pattern, name));
    return enabledTools.every(isIn) && !isIn(disabledTools);
  };
  const own = tools
    .map((tool) => withReadOnlyHint(tool, readOnlyTools))
    .filter(({ name, annotations }) => isNamed(name) && (!readOnly || annotations?.readOnlyHint === true));
  const allowed = added.filter(({ name }) => isNamed(name));
  // A list of enabled tools that holds one of ours asks for the resources in so many words.
  const isWanted = allowed.some(({ name }) => enabledTools.flat().includes(name));
  const isShut = !isWanted && (tools.length > 0 ? own.length === 0 : !isNamed("*"));
  const listed = new Set([...tools, ...added].map(({ name }) => name));
  const strays = [...enabledTools.flat(), ...disabledTools].filter((name) => !name.includes("*") && !listed.has(name));
  const mistakes = [
    ...strays.map((name) => `The config names a tool "${name}" that it does not have`),
    ...readOnlyWarnings([...tools, ...added], readOnlyTools),
  ];
  return {
    own,
    added: isShut ? [] : allowed,
    withheld: tools.length - own.length,
    isShut,
    warnings: [...warnings, ...(tools.length > 0 ? mistakes : [])],
  };
}
