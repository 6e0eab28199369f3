import { isTooDeep, labelSize, membersOf, sizer } from "./sizes.js";

export interface Shortened {
  value: unknown;
  /** By path, the true length of each string that was cut and each array or object that lost members. */
  counts: Record<string, number>;
}

const MARK = "…";
const ENVELOPE_CHARS = '{"value":,"counts":{}}'.length;
/** A member up to this size is kept whole or not at all. */
const SMALL_CHARS = 80;
/** Large members are cut so that about this many show, though not to less than `MIN_SHARE_CHARS` each. */
const LEADING_MEMBERS = 5;
const MIN_SHARE_CHARS = 400;
/** In a larger object, only scalars are picked out as small fields. */
const MAX_MEASURED_MEMBERS = 5_000;

interface Node {
  value: unknown;
  path: string;
  depth: number;
  size: number;
}

interface Member extends Node {
  key: string | number;
  /** The room that is set aside for its value. */
  room: number;
}

/** A value, and the characters that it and its counts take. */
type Fitted = [value: unknown, chars: number];

/**
 * Cuts a JSON value down so that the compact JSON of the whole `Shortened` fits in `maxChars`. Arrays keep their leading
 * items, objects keep their small fields, large siblings share the room evenly, and a cut string ends in "…".
 * Where `maxChars` is too small even for one count (about 50), the result is an empty value with that count.
 */
export function shorten(value: unknown, maxChars: number): Shortened {
  const sizeOf = sizer(maxChars);
  const counts: Record<string, number> = {};
  const lengths = new Map<object, number>();

  function lengthOf(part: unknown): number {
    if (typeof part === "string" || Array.isArray(part)) return part.length;
    if (typeof part !== "object" || part === null) return 0;
    const length = lengths.get(part) ?? Object.keys(part).length;
    lengths.set(part, length);
    return length;
  }

  function countSize(node: Node): number {
    return labelSize(node.path) + String(lengthOf(node.value)).length;
  }

  function leastRoom(node: Node): number {
    const isWhole = node.size <= node.path.length || lengthOf(node.value) === 0;
    return isWhole ? node.size : Math.min(node.size, `"${MARK}"`.length + countSize(node));
  }

  function fit(node: Node, room: number): Fitted {
    if (node.size <= room || lengthOf(node.value) === 0) return [node.value, node.size];
    if (typeof node.value === "object" && node.value !== null) return fitContainer(node, node.value, room);
    counts[node.path] = lengthOf(node.value);
    const text = cutString(String(node.value), room - countSize(node));
    return [text, JSON.stringify(text).length + countSize(node)];
  }

  function fitContainer(node: Node, container: object, room: number): Fitted {
    const members = isTooDeep(node.depth) ? [] : choose(node, container, room);
    let chars = members.length === 0 ? 2 : 1;
    if (members.length < lengthOf(container)) {
      counts[node.path] = lengthOf(container);
      chars += countSize(node);
    }
    let spare = members.reduce((left, member) => left - labelSize(member.key) - member.room, room - chars);

    // Smallest first, so that what one does not need goes to the larger ones.
    members
      .toSorted((a, b) => a.size - a.room - (b.size - b.room) || 0)
      .forEach((member, index) => {
        const [fitted, used] = fit(member, member.room + Math.floor(spare / (members.length - index)));
        member.value = fitted;
        spare -= used - member.room;
        chars += labelSize(member.key) + used;
      });
    if (Array.isArray(container)) return [members.map((member) => member.value), chars];
    return [Object.fromEntries(members.map((member) => [member.key, member.value])), chars];
  }

  /** Picks the members that stay, in their order, and sets room aside for each. */
  function choose(node: Node, container: object, room: number): Member[] {
    const isArray = Array.isArray(container);
    const length = lengthOf(container);

    /** The leading members that fit in `total` when none gets more than `share`. */
    function leading(
      total: number,
      share: number,
      accepts?: (key: string | number, part: unknown) => boolean,
    ): Member[] {
      const members: Member[] = [];
      let left = total;
      for (const [key, part] of membersOf(container)) {
        if (accepts && !accepts(key, part)) continue;
        const size = sizeOf(part, node.depth + 1);
        const member = { key, value: part, path: pathTo(node.path, key), depth: node.depth + 1, size, room: 0 };
        left -= labelSize(key);
        const allowed = members.length === 0 ? Math.min(share, left) : share;
        member.room = Math.max(leastRoom(member), Math.min(size, allowed));
        left -= member.room;
        if (left < 0) break;
        members.push(member);
      }
      return members;
    }

    const share = Math.max(MIN_SHARE_CHARS, Math.floor(room / (LEADING_MEMBERS + 1)));
    for (const modest of isArray ? [share] : [SMALL_CHARS, 0]) {
      // Cutting each field to nothing suits a record with a few of them, not a map with hundreds.
      if (modest === 0 && length > 2 * LEADING_MEMBERS) continue;
      const all = leading(room - 1, modest);
      if (all.length === length) return all;
    }

    const total = room - 1 - countSize(node);
    if (isArray) return leading(total, share);
    const small = leading(Math.floor(total / 2), SMALL_CHARS, (_key, part) => {
      const isWorthMeasuring = length <= MAX_MEASURED_MEMBERS || typeof part !== "object" || part === null;
      return isWorthMeasuring && sizeOf(part, node.depth + 1) <= SMALL_CHARS;
    });
    const chosen = new Map(small.map((member) => [member.key, member]));
    const left = small.reduce((rest, member) => rest - labelSize(member.key) - member.room, total);
    for (const member of leading(left, share, (key) => !chosen.has(key))) chosen.set(member.key, member);
    return Object.keys(container).flatMap((key) => chosen.get(key) ?? []);
  }

  const [fitted] = fit({ value, path: "result", depth: 0, size: sizeOf(value, 0) }, maxChars - ENVELOPE_CHARS);
  return { value: fitted, counts };
}

function pathTo(parent: string, key: string | number): string {
  return typeof key === "string" && /^[A-Za-z_$][\w$]*$/.test(key)
    ? `${parent}.${key}`
    : `${parent}[${JSON.stringify(key)}]`;
}

/** The longest start of `text` whose JSON, with the mark, fits in `room`. Iterating keeps surrogate pairs whole. */
function cutString(text: string, room: number): string {
  let left = room - `"${MARK}"`.length;
  let end = 0;
  for (const character of text) {
    left -= JSON.stringify(character).length - 2;
    if (left < 0) break;
    end += character.length;
  }
  return text.slice(0, end) + MARK;
}
