import { namedError } from "./named-error.js";

const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const CHUNK = 8192;

export function btoa(input: unknown): string {
  const text = `${input}`;
  if (/[\u0100-\uffff]/.test(text)) throw namedError("InvalidCharacterError", "Invalid character");
  const digits = regroup(text.length, (index) => text.charCodeAt(index), 8, 6);
  const encoded = textOf(digits.map((digit) => ALPHABET.charCodeAt(digit)));
  return encoded.padEnd(Math.ceil(encoded.length / 4) * 4, "=");
}

export function atob(input: unknown): string {
  let text = `${input}`.replace(/[\t\n\f\r ]+/g, "");
  if (text.length % 4 === 0) text = text.replace(/==?$/, "");
  if (text.length % 4 === 1 || /[^A-Za-z0-9+/]/.test(text)) {
    throw namedError("InvalidCharacterError", "The string to be decoded is not correctly encoded.");
  }
  const bytes = regroup(text.length, (index) => ALPHABET.indexOf(text.charAt(index)), 6, 8);
  return textOf(bytes.subarray(0, Math.floor((text.length * 6) / 8)));
}

/** Cuts a run of `from`-bit numbers into `to`-bit ones, filling the last with zeros. */
function regroup(count: number, read: (index: number) => number, from: number, to: number): Uint8Array {
  const groups = new Uint8Array(Math.ceil((count * from) / to));
  const mask = (1 << to) - 1;
  let held = 0;
  let bits = 0;
  let written = 0;
  for (let index = 0; index < count; index++) {
    held = (held << from) | read(index);
    for (bits += from; bits >= to; bits -= to) groups[written++] = (held >> (bits - to)) & mask;
  }
  if (bits > 0) groups[written] = (held << (to - bits)) & mask;
  return groups;
}

export function textOf(codes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < codes.length; at += CHUNK) {
    text += Reflect.apply(String.fromCharCode, undefined, codes.subarray(at, at + CHUNK));
  }
  return text;
}
