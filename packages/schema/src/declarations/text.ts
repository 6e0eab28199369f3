const MAX_JSON_VALUES = 200;

/** Cuts text to `maxChars`, mark included, between characters. */
export function clip(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  return `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** Makes text safe inside either kind of comment: it cannot end one, or give the compiler a directive. */
export function commentText(text: string): string {
  return text
    .replace(/[\s\p{Cc}]+/gu, " ")
    .replaceAll("*/", "*\\/")
    .replace(/@(?=ts-)/gi, "@ ")
    .trim();
}

export function stringLiteral(text: string): string {
  return JSON.stringify(text).replace(/[\u0085\u2028\u2029]/g, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}

export function isIdentifier(name: string): boolean {
  return /^[A-Za-z_$][\w$]*$/.test(name);
}

export function propertyKey(name: string): string {
  return isIdentifier(name) ? name : stringLiteral(name);
}

/** The JSON of a small value. Undefined for one that is large, cyclic or not JSON. */
export function smallJson(value: unknown): string | undefined {
  let values = 0;
  try {
    return JSON.stringify(value, (_key, part: unknown) => {
      if (++values > MAX_JSON_VALUES) throw new RangeError("Too large to show");
      return part;
    });
  } catch {
    // Callers only show the value, and can do without it.
    return undefined;
  }
}

export function pascalCase(text: string): string {
  const words = text.slice(0, 200).match(/[A-Za-z0-9]+/g) ?? [];
  return words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
}
