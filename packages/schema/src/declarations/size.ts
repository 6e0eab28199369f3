/** About how long a value's JSON is. It stops counting past `most`, so a huge or cyclic value costs no more than that. */
export function sizeUpTo(value: unknown, most: number): number {
  const waiting = [value];
  let size = 0;
  while (waiting.length > 0 && size <= most) {
    const part = waiting.pop();
    if (typeof part === "string") size += part.length > most ? part.length : JSON.stringify(part).length;
    else if (typeof part !== "object" || part === null) size += String(part).length;
    else {
      size += 2;
      for (const key of Array.isArray(part) ? part.keys() : Object.keys(part)) {
        size += typeof key === "string" ? key.length + 4 : 1;
        if (size > most) break;
        waiting.push(Reflect.get(part, key));
      }
    }
  }
  return size;
}

/** The largest share for each of several parts that keeps their sum within `total`. A smaller part takes only its size. */
export function fairShare(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return total;
}
