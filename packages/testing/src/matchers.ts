import { expect } from "vitest";
import { type Answer, answerOf } from "./client.js";

declare module "vitest" {
  // Without type parameters, since Vitest 4 and 5 have different ones.
  interface Matchers {
    /** A string is compared with `_meta.code`, and a number with the JSON-RPC error's code. */
    toBeError(code?: string | number): void;
    toBeSuccessful(): void;
    /** Has a text block, which contains `part` if that is given. */
    toHaveTextContent(part?: string): void;
    toHaveMimeType(type: string): void;
    toContainTool(name: string): void;
    toContainResource(uri: string): void;
    toContainPrompt(name: string): void;
  }
}

interface Verdict {
  pass: boolean;
  message(): string;
}

function verdict(pass: boolean, expected: string, found: string): Verdict {
  return { pass, message: () => `Expected ${expected.replace("{not}", pass ? "not " : "")}, but ${found}` };
}

// These two throw for a wrong subject, since a verdict of "no" would pass under `.not`.
function answer(received: unknown): Answer<unknown> {
  const found = answerOf(received);
  if (found) return found;
  throw new TypeError(
    "This matcher takes the awaited result of mcp.tools.call(), mcp.resources.read() or mcp.prompts.get()",
  );
}

function listing(received: unknown, field: string, wanted: string): Verdict {
  if (!Array.isArray(received)) throw new TypeError("This matcher takes an awaited list, such as mcp.tools.list()");
  const held = received.map((item: Record<string, unknown>) => item[field]);
  return verdict(held.includes(wanted), `the list {not}to contain "${wanted}"`, `it holds ${JSON.stringify(held)}`);
}

function outcome(result: Answer<unknown>): string {
  const { error } = result;
  return error ? `it failed with ${error.code ?? "no code"}: ${error.message}` : `it succeeded: ${result.text() ?? ""}`;
}

expect.extend({
  toBeError(received: unknown, code?: string | number) {
    const result = answer(received);
    const pass = result.isError && (code === undefined || result.error?.code === code);
    return verdict(
      pass,
      `the result {not}to be ${code === undefined ? "an error" : `the error ${code}`}`,
      outcome(result),
    );
  },
  toBeSuccessful(received: unknown) {
    const result = answer(received);
    return verdict(result.isSuccess, "the result {not}to be a success", outcome(result));
  },
  toHaveTextContent(received: unknown, part?: string) {
    const text = answer(received).text();
    return verdict(
      text?.includes(part ?? "") ?? false,
      `the result {not}to have ${part === undefined ? "text" : `the text ${JSON.stringify(part)}`}`,
      text === undefined ? "it has none" : `its text is ${JSON.stringify(text)}`,
    );
  },
  toHaveMimeType(received: unknown, type: string) {
    const found = answer(received).mimeType();
    return verdict(found === type, `the MIME type {not}to be ${type}`, `it is ${found}`);
  },
  toContainTool: (received: unknown, name: string) => listing(received, "name", name),
  toContainPrompt: (received: unknown, name: string) => listing(received, "name", name),
  toContainResource: (received: unknown, uri: string) => listing(received, "uri", uri),
});

export { expect };
