import type { GatewayOptions } from "#gateway";
import type { LogLevel } from "codecall/host";

export type Format = "text" | "json" | "yaml";

/** Text from servers and scripts must not steer the terminal. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\u2028-\u202E\u2066-\u2069]/gu, escaped);
}

/** As JSON would spell it, so that a character outside the basic plane is two escapes. */
export function escaped(character: string): string {
  return character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export async function printAs<Value>(format: Format, value: Value, asText: (value: Value) => string): Promise<void> {
  if (format === "yaml") print(await yamlOf(value));
  else print(format === "json" ? JSON.stringify(value, undefined, 2) : asText(value));
}

/** YAML reads the escapes of `printable` only in double quotes, and a block at the end would lose its last blanks. */
async function yamlOf(value: unknown): Promise<string> {
  const { Document, visit } = await import("yaml");
  const document = new Document(value);
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value !== "string") return;
      if (printable(node.value) !== node.value || /\s$/.test(node.value)) node.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ doubleQuotedAsJSON: true }).trimEnd();
}

export function indent(text: string, spaces: number): string {
  return text.replace(/^/gm, " ".repeat(spaces));
}

/** Logging for a person who waits for one answer: what a script prints and what goes wrong, and under `debug` the rest. */
export function terminalLogging(level: LogLevel | "off"): GatewayOptions["logging"] {
  return {
    level,
    format(at, message, { logger, ...fields } = {}) {
      if (fields.source === "console") return printable(`console: ${String(fields.text)}`);
      if (message === "codecall:approval:requested" && level !== "debug")
        return 'Calls wait for approval. "approvals list" shows them';
      if (at === "info" && level !== "debug") return undefined;
      const details = JSON.stringify(fields, (_key, value: unknown) =>
        value instanceof Error ? value.message : value,
      );
      const parts = [`${at}:`, logger && `[${String(logger)}]`, message, details !== "{}" && details];
      return printable(parts.filter(Boolean).join(" "));
    },
  };
}
