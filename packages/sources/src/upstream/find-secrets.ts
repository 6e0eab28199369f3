// Tells a config's credentials from its ordinary values, by their names and by their looks. Masking a path, a port or
// a package's name would spoil the very errors that are about them.
import { isRecord } from "#schema";

const SECRET_WORD = /(token|secret|password|passwd|passphrase|credentials?|authorization|cookie)\b|\b(pass|pat|pw)\b/;
const SECRET_KEY = /(api|access|private|license|subscription|master|admin) ?key\b/;
/** `JIRA_PROJECT_KEY` is no secret, and `STRIPE_KEY` is. The value decides. */
const DOUBTFUL_WORD = /\b(key|auth|session|sig|signature|pwd|code)\b/;
/** Such a name says something about a secret, or is an identifier that errors quote. */
const ABOUT =
  /\b(file|path|dir|url|uri|endpoint|host|port|type|mode|method|name|user|username|id|header|prefix|scopes?|timeout|ttl|limit|enabled|env|var|provider|version|commit|sha|expiry|length|count|size|format|source|store|cache|stdin)$|^(no|use|enable|disable|require) /;
const SWITCH = /^(true|false|yes|no|on|off|none|null|auto|include|omit)$/i;
const PATH = /^(~|\.{0,2})[\\/]|^[a-z]:[\\/]|^[\w./-]+\.(json|pem|key|txt|ya?ml|env)$/i;
const PACKAGE = /^@[a-z\d-]+\/[\w.@-]+$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const SCHEME = /^(bearer|basic|token|bot|api-?key)\s+(\S+)$/i;
const MAX_DEPTH = 8;

type Target =
  | { readonly env: Readonly<Record<string, unknown>>; readonly args: readonly string[] }
  | { readonly headers: Readonly<Record<string, string>>; readonly url: URL };

/** What is secret in a server's variables, arguments, headers and address. */
export function findSecrets(target: Target): string[] {
  if ("args" in target) return [...inFields(target.env, 0), ...inArguments(target.args, 0)];
  return [...inFields(target.headers, 0), ...inUrl(target.url.href, 0)];
}

/** Only what a header's name shows to be a credential. An id that merely looks like one is left alone. */
export function findCredentials(headers: Readonly<Record<string, string>>): string[] {
  const isNamed = (words: string): boolean =>
    SECRET_WORD.test(words) || SECRET_KEY.test(words) || /\b(key|auth)$/.test(words);
  return inFields(Object.fromEntries(Object.entries(headers).filter(([name]) => isNamed(wordsOf(name)))), 0);
}

function inFields(fields: Readonly<Record<string, unknown>>, depth: number): string[] {
  return Object.entries(fields).flatMap(([name, value]) => {
    if (typeof value === "string") return inValue(name, value, depth);
    return typeof value === "object" && value && depth < MAX_DEPTH ? inFields({ ...value }, depth + 1) : [];
  });
}

function inArguments(args: readonly string[], depth: number): string[] {
  return args.flatMap((argument, index) => {
    const [, name, value] = /^([\w.-]+)(?:=(?!=*$)|:(?!\/\/|\\)\s*)(.+)$/s.exec(argument) ?? [];
    const flag = /^-[\w-]+$/.exec(args[index - 1] ?? "")?.[0] ?? "";
    return [
      ...(argument.startsWith("-") ? [] : inValue(flag, argument, depth)),
      ...(name && value && name !== "sha256" ? inValue(name, value, depth) : []),
    ];
  });
}

function inValue(name: string, given: string, depth: number): string[] {
  const value = unquoted(given.trim());
  if (depth > MAX_DEPTH || value === "" || SWITCH.test(value)) return [];
  const [, scheme, token] = SCHEME.exec(value) ?? [];
  if (scheme && token) return [token, ...(/basic/i.test(scheme) ? inBasic(token) : [])];
  if (/^[a-z][\w+.:-]*:\/\/\S+$/i.test(value)) return inUrl(value, depth + 1);
  const fields = value.startsWith("{") ? parsed(value) : undefined;
  if (isRecord(fields)) return inFields(fields, depth + 1);
  // A cookie, a connection string, or a shell's command line.
  const parts = value.match(/(?:"[^"]*"|'[^']*'|[^\s;])+/g) ?? [];
  const isCookie = /cookie/i.test(name);
  return [
    ...(isSecret(name, value) ? [value] : []),
    ...(isCookie ? parts.flatMap((part) => inValue("session", part.replace(/^[^=]*=/, ""), depth + 1)) : []),
    ...(parts.length > 1 && !value.includes("\n") ? inArguments(parts.map(unquoted), depth + 1) : []),
  ];
}

/** By hand, since `URL` refuses some that databases take, such as one with several hosts. */
function inUrl(url: string, depth: number): string[] {
  const [, user = "", password, path = "", query = ""] =
    /:\/\/(?:([^/:@]*)(?::([^/]*))?@)?[^/?#;]*([^?#;]*)(.*)$/.exec(url) ?? [];
  const pairs = query.split(/[?&#;]/).map((pair) => /^([^=]+)=(.*)$/.exec(pair) ?? []);
  const found = [
    ...(password ? [password] : []),
    ...[user, ...path.split("/")].filter((part) => looksRandom(decoded(part)) || UUID.test(part)),
    ...pairs.flatMap(([, name, value]) => (name && value ? inValue(name, decoded(value), depth + 1) : [])),
  ];
  return found.flatMap((secret) => [secret, decoded(secret)]);
}

/** Either half may be the key, with a fixed word or nothing for the other. */
function inBasic(token: string): string[] {
  const [user = "", ...rest] = Buffer.from(token, "base64").toString().split(":");
  return rest.length === 0 ? [] : [rest.join(":"), ...(looksRandom(user) ? [user] : [])];
}

function wordsOf(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[^a-z]+/gi, " ")
    .trim()
    .toLowerCase();
}

function isSecret(name: string, value: string): boolean {
  const words = wordsOf(name);
  if (ABOUT.test(words) || PACKAGE.test(value) || (/^\d{1,5}$/.test(value) && !words.includes("pass"))) return false;
  // Base64 may start with a slash.
  if (PATH.test(value)) return SECRET_WORD.test(words) && /^[a-z\d+/=]{32,}$/i.test(value) && /[A-Z].*\d/.test(value);
  if (SECRET_WORD.test(words) || SECRET_KEY.test(words)) return true;
  return looksRandom(value) || (DOUBTFUL_WORD.test(words) && /^(?=.*\d)(?=.*[a-z])\S{8,}$/i.test(value));
}

/** One word with a long run in which letters and digits take turns, as no name has. */
function looksRandom(value: string): boolean {
  if (!/^[\w.~+=-]{20,}$/.test(value) && !/^[a-z\d+/]{32,}={0,2}$/i.test(value)) return false;
  return (value.match(/[a-z\d]{16,}/gi) ?? []).some((run) => (run.match(/\d[a-z]|[a-z]\d/gi) ?? []).length >= 3);
}

function unquoted(text: string): string {
  return text.replace(/^(["'])(.*)\1$/s, "$2");
}

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // Its percent sign is no escape.
  }
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined; // It is then judged as text.
  }
}
