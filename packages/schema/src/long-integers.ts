// JSON can write an integer of any length, and a double holds those up to 2^53. Ids are often longer.

/** 2^53 has this many digits. */
const LONG = 16;
const HUGE_EXPONENT = /[eE](?<=\d.)\+?\d{3,}\s*[,\]}]/;
const DIGITS = /^-?[1-9]\d{15,}$/;

/** Whether the text has 16 digits in a row. Every result is asked, so it looks at about one character in 16. */
export function hasManyDigits(text: string): boolean {
  for (let end = LONG - 1; end < text.length;) {
    let at = end;
    while (at > end - LONG && text.charCodeAt(at) >= 48 && text.charCodeAt(at) <= 57) at--;
    if (at === end - LONG) return true;
    end = at + LONG;
  }
  return false;
}

export function isUnsafeInteger(value: unknown): value is number {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

/** Whether the text is an integer beyond 2^53, in plain digits. */
export function isLongInteger(text: string): boolean {
  return DIGITS.test(text) && !Number.isSafeInteger(Number(text));
}

/** Whether an integer's digits would come out as others, once it had been a number. */
export function wouldRound(digits: string): boolean {
  return String(Number(digits)) !== digits;
}

/**
 * The same JSON, in which each number that parsing would change is a string. The text's other integers beyond 2^53
 * then are too, so that a list of ids has one type. Gives `json` itself if parsing changes nothing, unless `always` is set.
 */
export function quoteLongIntegers(json: string, always = false): string {
  if (!hasManyDigits(json) && !HUGE_EXPONENT.test(json)) return json;
  let [inString, changes] = [false, always];
  const quoted = json.replace(/\\.|"|-?\d[\d.eE+-]*/g, (token) => {
    if (token === '"') inString = !inString;
    if (inString || token === '"') return token;
    const overflows = Math.abs(Number(token)) === Infinity;
    if (!overflows && !isLongInteger(token)) return token;
    changes ||= overflows || wouldRound(token);
    return `"${token}"`;
  });
  return changes ? quoted : json;
}

/** Like `JSON.parse`, by the rule of {@link quoteLongIntegers}. `quoted` says whether that made a difference. */
export function parseExactly(json: string, always = false): { value: unknown; quoted: boolean } {
  // Quoting could make JSON of a text that is none, such as an object with a bare number for a key.
  const value: unknown = JSON.parse(json);
  const exact = quoteLongIntegers(json, always);
  return exact === json ? { value, quoted: false } : { value: JSON.parse(exact), quoted: true };
}
