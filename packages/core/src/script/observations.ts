import { isRecord, type JsonObject } from "../data/json.js";
import { clip } from "../data/text.js";
import type { CallResult } from "../journal/call-result.js";
import type { LeftOutPart } from "../journal/left-out.js";
import { isWrite, type Tool } from "../model/tool.js";
import type { Access } from "../policy/access.js";
import { UnreadPages } from "./unread-pages.js";

const MAX_RESULTS = 3;
const MAX_NOTES = 3;
const MAX_OMISSIONS = 10;
const MAX_PARTS = 3;
const OPEN_ENDED = ["additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "$ref"];

/** What one tool sent that the script was not given. */
export interface Omission {
  readonly tool: string;
  /** How many parts were left out, over all the calls. */
  count: number;
  /** The first few. Past ten tools, only the count is given. */
  readonly parts: LeftOutPart[];
}

/** What a script's calls have shown that bears on its result. */
export class Observations {
  /** The JSON of the latest result of the last few tools, oldest first. */
  readonly results = new Map<string, string>();
  /** Advice, for `vm.diagnostics`. */
  readonly notes = new Set<string>();
  readonly #omissions = new Map<string, Omission>();
  readonly pages = new UnreadPages();
  /** The tools that read the links among them. */
  readonly linkReaders = new Set<string>();
  /** Whether a part of a write's result was left out. That cannot be had by calling again. */
  omittedFromWrite = false;
  /** The tools whose long integers became strings, or may have been rounded. */
  readonly longIntegers = { quoted: new Set<string>(), rounded: new Set<string>() };
  /** The first value in a call's input or in `store` that JSON turned into null, and where. */
  nulled: string | undefined;

  get omissions(): ReadonlyMap<string, Omission> {
    const all = structuredClone(this.#omissions);
    for (const { name, part } of this.pages.notes) addOmission(all, name, [part]);
    return all;
  }

  result(name: string, json: string): void {
    this.results.delete(name);
    this.results.set(name, json);
    for (const oldest of this.results.keys()) if (this.results.size > MAX_RESULTS) this.results.delete(oldest);
  }

  input(name: string, tool: Tool, input: JsonObject): void {
    const note = this.notes.size < MAX_NOTES ? strayFieldNote(name, tool, input) : undefined;
    if (note) this.notes.add(note);
  }

  /** For a result of which the script got only the value. */
  value(name: string, tool: Tool, result: CallResult, access: Pick<Access, "readerFor">): void {
    if (result.longIntegers) this.longIntegers[result.longIntegers].add(name);
    const { leftOut, nextPage } = result;
    const part = nextPage && !isWrite(tool) && leftOut.at(-1)?.type === "text" && leftOut.pop();
    if (part) this.pages.note(tool, nextPage, { name, part });
    if (leftOut.length === 0) return;
    addOmission(this.#omissions, name, leftOut);
    const reader = leftOut.some(({ type }) => type === "resource_link") && access.readerFor(tool);
    if (reader && this.linkReaders.size < MAX_NOTES) this.linkReaders.add(reader);
    this.omittedFromWrite ||= isWrite(tool);
  }
}

function addOmission(omissions: Map<string, Omission>, name: string, parts: readonly LeftOutPart[]): void {
  const omission = omissions.get(name) ?? { tool: name, count: 0, parts: [] };
  omissions.set(name, omission);
  omission.count += parts.length;
  if (omissions.size <= MAX_OMISSIONS) omission.parts.push(...parts.slice(0, MAX_PARTS - omission.parts.length));
}

/** A tool drops the fields that it does not know, so a misspelt filter would give a wrong answer and no error. */
export function strayFieldNote(name: string, { inputSchema }: Tool, input: JsonObject): string | undefined {
  const { properties } = inputSchema;
  if (!isRecord(properties) || OPEN_ENDED.some((key) => key in inputSchema)) return undefined;
  const stray = Object.keys(input).find((field) => !Object.hasOwn(properties, field));
  if (stray === undefined) return undefined;
  const fields = clip(Object.keys(properties).join(", ") || "none", 300);
  return `"${name}" has no field ${JSON.stringify(clip(stray, 60))}. Its fields: ${fields}.`;
}
