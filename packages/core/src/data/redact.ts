import { clip } from "./text.js";

const SEGMENT = String.raw`[^\s"'\x60<>|,;:()[\]{}/\\]+`;
/** A folder's name may hold a few spaces; the separator after it shows that the path goes on. */
const FOLDER = String.raw`${SEGMENT}(?:(?<!\.\w{1,5}) ${SEGMENT}){0,2}`;
const URL_OR_PATH = new RegExp(
  [
    String.raw`(?<url>\b(?!file:)[a-z][a-z\d+.-]{1,30}://[^\s"'<>]*)`,
    String.raw`\bfile://[^\s"'<>)]*`,
    String.raw`(?:\b[a-z]:[\\/]+|(?<![\w\\])\\\\)(?:${FOLDER}[\\/]+)*${SEGMENT}`,
    String.raw`(?<![\p{L}\p{N}_./*)\]<-])~?/(?:${FOLDER}/)+${SEGMENT}`,
  ].join("|"),
  "giu",
);
const STACK_LINE = /\n[ \t]+at [^\n]*(?::\d+\)?|\((?:native|<anonymous>|index \d+)\))(?=\r?\n|$)/g;
const SECRETS = [
  /(\b(?:Bearer|Basic) )(?=[\w.~+/=-]*[\d=._-])[\w.~+/=-]{12,}/g,
  /(:\/\/[^\s/:@]+:)[^\s/@]+(?=@)/g,
  /((?:api[_-]?key|token|password|secret)(?:=|": ?"))[^\s&",;]+/gi,
];
const SECRET_FIELD = /(api[_-]?key|token|password|secret|authorization)$/i;

/** An error's text without stack frames, at most `length` characters of it. */
export function withoutStack(text: string, length: number): string {
  return clip(text, length).replace(STACK_LINE, "");
}

/** What may leave the server of an error's text: no frames and no absolute paths. URLs stay. */
export function redactError(text: string, length: number): string {
  // Redacting before the final cut keeps half of a path from slipping through.
  const redacted = withoutStack(text, length + 1000).replace(URL_OR_PATH, (match: string, url?: string) =>
    url ? match : `[path]${/\.+$/.exec(match)?.[0] ?? ""}`,
  );
  return clip(redacted, length);
}

/** What a script may read of a tool's own explanation: no frames and no credentials. */
export function redactExplanation(text: string, length: number): string {
  const start = withoutStack(text, length + 1000);
  return clip(
    SECRETS.reduce((rest, secret) => rest.replace(secret, "$1[redacted]"), start),
    length,
  );
}

/** The same for JSON data, in which a field's name shows a credential too. */
export function redactData(data: unknown, length: number): unknown {
  return JSON.parse(JSON.stringify(data), (key, value: unknown) => {
    if (typeof value !== "string") return value;
    return SECRET_FIELD.test(key) ? "[redacted]" : redactExplanation(value, length);
  });
}
