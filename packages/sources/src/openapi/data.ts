// Reads the parts of a document, of which nothing may be assumed.
import { isRecord } from "#schema";

export type Data = Record<string, unknown>;

export const recordOf = (value: unknown): Data => (isRecord(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textsOf = (value: unknown): string[] => listOf(value).filter((item) => typeof item === "string");
export const textOf = (value: unknown): string | undefined => (typeof value === "string" && value.trim()) || undefined;

/** Finds nothing inherited, whatever the key. */
export function own(holder: unknown, key: string): unknown {
  return typeof holder === "object" && holder && Object.hasOwn(holder, key) ? Reflect.get(holder, key) : undefined;
}

/** A description without the addresses of its links, which a model cannot open and which are often most of it. */
export function proseOf(value: unknown): string | undefined {
  return textOf(value)?.replace(/!?\[([^[\]]{0,300})\]\((?:https?:|[/#])[^\s()]{0,2000}\)/g, "$1");
}
