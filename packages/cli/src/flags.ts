import type { LogLevel } from "codecall/host";
import { InvalidArgumentError, Option } from "commander";

export interface CommonFlags {
  readonly config?: string;
  readonly logLevel?: LogLevel | "off";
}

const LEVELS = ["debug", "info", "warn", "error", "off"] as const;

export function logLevel(text: string): CommonFlags["logLevel"] {
  const level = LEVELS.find((known) => known === (text === "trace" ? "debug" : text));
  if (level) return level;
  throw new InvalidArgumentError(`Expected trace, ${LEVELS.join(", ")}.`);
}

export function integer(min: number, max: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(
      `Expected a whole number ${max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`}.`,
    );
  };
}

/** Names with commas between them. The flag may be repeated. */
export function names(text: string, earlier: string[] = []): string[] {
  return [
    ...earlier,
    ...text
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean),
  ];
}

export function outputOption(): Option {
  return new Option("-o, --output <format>", "how to print the answer")
    .choices(["text", "json", "yaml"])
    .default("text");
}
