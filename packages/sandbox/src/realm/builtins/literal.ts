// Reads the data that Python's `repr` and JavaScript's literals spell. It has no operators and no calls, so nothing in
// the text is ever evaluated.
import { exactInteger, positionIn, requireText, setField } from "./parsing.js";

const MAX_DEPTH = 200;
const SPACE = /\s+|(?:#|\/\/).*|\/\*[^]*?\*\//y;
const NAME = /[\p{ID_Start}_$][\p{ID_Continue}$]*/uy;
const KEY = /[\p{ID_Start}_$][\p{ID_Continue}$]*(?=\s*:)/uy;
const OPENING_QUOTE = /(?:[bu]|b?r|rb)?(?:'''|"""|['"])|`/iy;
const NUMBER =
  /[+-]?(?:0x[\da-f_]+[nl]?|0o[0-7_]+[nl]?|0b[01_]+[nl]?|\d[\d_]*[nl]|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:e[+-]?\d+)?|inf(?:inity)?\b|nan\b)/iy;
const PLAIN_TEXT = /[^\\'"`$]+/y;
const CODE_ESCAPE = /[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|u\{[\da-fA-F]+\}/y;

const CONSTANTS = new Map<string, unknown>(
  Object.entries({ true: true, True: true, false: false, False: false, null: null, None: null, undefined }),
);
const ESCAPES = new Map(Object.entries({ a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", "\n": "" }));

export function parseLiteral(text: unknown): unknown {
  return new Reader(requireText(text, "parseLiteral")).whole();
}

class Reader {
  readonly #text: string;
  #at = 0;
  #depth = 0;

  constructor(text: string) {
    this.#text = text;
  }

  whole(): unknown {
    const value = this.#value();
    if (this.#peek() !== undefined) this.#expected("the end of the text");
    return value;
  }

  #value(): unknown {
    const next = this.#peek();
    if (next === "[" || next === "(" || next === "{") return this.#nested(next);
    const start = this.#at;
    const text = this.#strings();
    if (text !== undefined) return text;
    const number = this.#match(NUMBER);
    if (number !== undefined) return this.#number(number, start);
    const name = this.#match(NAME) ?? "";
    if (CONSTANTS.has(name)) return CONSTANTS.get(name);
    // Python has no literal for an empty set, or a frozen one.
    if ((name === "set" || name === "frozenset") && this.#peek() === "(") {
      const items = this.#nested("(");
      if (Array.isArray(items)) return items;
    }
    this.#at = start;
    return this.#expected("a value");
  }

  #nested(opening: string): unknown {
    if (++this.#depth > MAX_DEPTH) this.#fail(`the value nests over ${MAX_DEPTH} levels deep`);
    this.#at++;
    const value = opening === "[" ? this.#items("]", []) : opening === "(" ? this.#parenthesised() : this.#braced();
    this.#depth--;
    return value;
  }

  #items(closing: string, items: unknown[]): unknown[] {
    while (this.#continues(closing, items.length === 0)) items.push(this.#value());
    return items;
  }

  /** Moves past a comma to the next item, or past the closing bracket. */
  #continues(closing: string, first: boolean): boolean {
    if (this.#take(closing)) return false;
    if (first) return true;
    if (!this.#take(",")) this.#expected(`"," or "${closing}"`);
    return !this.#take(closing);
  }

  /** `(1)` is a number, and `(1,)` a tuple. */
  #parenthesised(): unknown {
    if (this.#take(")")) return [];
    const first = this.#value();
    return this.#take(")") ? first : this.#items(")", [first]);
  }

  /** A dictionary, or a set if no colon follows the first item. */
  #braced(): unknown {
    const fields: Record<string, unknown> = {};
    for (let first = true; this.#continues("}", first); first = false) {
      this.#peek();
      const start = this.#at;
      const key = this.#match(KEY) ?? this.#value();
      if (!this.#take(":")) return first ? this.#items("}", [key]) : this.#expected('":"');
      const name = typeof key === "object" ? JSON.stringify(key) : `${key}`;
      if (Object.hasOwn(fields, name)) this.#fail(`the key "${name}" is repeated`, start);
      setField(fields, name, this.#value());
    }
    return fields;
  }

  #number(written: string, start: number): number | string {
    const digits = written.toLowerCase().replace(/^[+-]|_/g, "");
    const sign = written[0] === "-" ? -1 : 1;
    if (digits === "nan") return NaN;
    if (digits.startsWith("inf")) return sign * Infinity;
    if (/^0+[1-9]\d*[nl]?$/.test(digits)) this.#fail(`${written} could be octal or decimal`, start);
    if (/^(\d+|0[xob][\da-f]+)[nl]?$/.test(digits))
      return exactInteger(BigInt(sign) * BigInt(digits.replace(/[nl]$/, "")));
    const value = sign * Number(digits);
    return Number.isFinite(value) ? value : this.#fail(`${written} does not fit a number`, start);
  }

  /** Python joins strings that stand side by side, and `pprint` breaks a long one that way. */
  #strings(): string | undefined {
    let text: string | undefined;
    for (let opening; (opening = this.#match(OPENING_QUOTE)); this.#peek()) text = (text ?? "") + this.#string(opening);
    return text;
  }

  #string(opening: string): string {
    const start = this.#at - opening.length;
    const quote = opening.replace(/^[a-z]+/i, "");
    const [raw, bytes] = [/r/i.test(opening), /b/i.test(opening)];
    let text = "";
    for (;;) {
      text += this.#match(PLAIN_TEXT) ?? "";
      if (this.#text.startsWith(quote, this.#at)) break;
      if (quote === "`" && this.#text.startsWith("${", this.#at)) this.#fail("a template's ${} is code, not a value");
      const next = this.#text[this.#at++] ?? this.#fail("the string is never closed", start);
      if (next !== "\\") text += next;
      else text += raw ? next + (this.#text[this.#at++] ?? "") : this.#escape(bytes);
    }
    this.#at += quote.length;
    return text;
  }

  #escape(bytes: boolean): string {
    const start = this.#at - 1;
    const next = this.#text[this.#at] ?? "";
    if (bytes && /[uUN]/.test(next)) return "\\";
    const code = this.#match(CODE_ESCAPE);
    if (code !== undefined) {
      const point = /\d/.test(next) ? parseInt(code, 8) : parseInt(code.replace(/[xuU{}]/g, ""), 16);
      return point <= 0x10ffff ? String.fromCodePoint(point) : this.#fail(`\\${code} is not a character`, start);
    }
    if (/[xuU]/.test(next)) this.#fail(`the escape \\${next} lacks its digits`, start);
    if (this.#text.startsWith("N{", this.#at)) this.#fail("\\N{} escapes are not supported", start);
    if (this.#match(/\r\n?/y)) return "";
    const known = ESCAPES.get(next) ?? (/[\\'"`/$]/.test(next) ? next : undefined);
    // Python keeps the backslash of an unknown escape, and JavaScript drops it. Keeping it loses nothing.
    if (known === undefined) return "\\";
    this.#at++;
    return known;
  }

  /** The next character that is neither space nor a comment. */
  #peek(): string | undefined {
    while (this.#match(SPACE));
    return this.#text[this.#at];
  }

  #take(mark: string): boolean {
    if (this.#peek() !== mark) return false;
    this.#at++;
    return true;
  }

  #match(pattern: RegExp): string | undefined {
    const start = (pattern.lastIndex = this.#at);
    if (!pattern.test(this.#text)) return undefined;
    this.#at = pattern.lastIndex;
    return this.#text.slice(start, this.#at);
  }

  #expected(what: string): never {
    const found = this.#text.slice(this.#at, this.#at + 20);
    return this.#fail(`expected ${what}, but found ${found ? JSON.stringify(found) : "the end of the text"}`);
  }

  #fail(problem: string, offset = this.#at): never {
    throw new SyntaxError(`parseLiteral: ${problem} at ${positionIn(this.#text, offset)}`);
  }
}
