import { createHash } from "node:crypto";

/** Choices that depend only on `names`, so that one round's timing changes no other round's choices. */
export function randomFor(...names) {
  let drawn = 0;
  const next = () => createHash("sha256").update(`${names} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (min, max) => min + Math.floor(next() * (max - min + 1));
  return { between, chance: (share) => next() < share, pick: (list) => list[between(0, list.length - 1)] };
}
