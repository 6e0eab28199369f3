import { exec } from "node:child_process";
import { isRecord } from "../values.js";
import type { Environment } from "./variables.js";

const TIMEOUT_MS = 10_000;

/** Runs a shell command that prints headers as JSON. No error quotes what it printed, since that holds the secrets. */
export function headersFrom(
  command: string,
  options: { readonly env: Environment; readonly cwd: string | undefined },
): (context: { readonly signal: AbortSignal }) => Promise<Record<string, string>> {
  return ({ signal }) =>
    new Promise((resolve, reject) => {
      const child = exec(
        command,
        { ...options, signal, timeout: TIMEOUT_MS, killSignal: "SIGKILL", windowsHide: true },
        (error, stdout) => {
          const fail = (why: string): void => reject(new Error(`Its headersHelper ${why}. Run it yourself to see why`));
          if (error)
            return fail(
              error.killed ? `did not end within ${TIMEOUT_MS / 1000} s` : `failed with ${error.code ?? error.signal}`,
            );
          const headers = parse(stdout);
          if (headers) resolve(headers);
          else fail('printed something other than JSON such as {"Authorization": "Bearer ..."}');
        },
      );
      child.stdin?.end();
    });
}

function parse(text: string): Record<string, string> | undefined {
  try {
    const value: unknown = JSON.parse(text.trim());
    const fits = isRecord(value) && Object.values(value).every((each) => typeof each === "string");
    return fits ? (value as Record<string, string>) : undefined;
  } catch {
    return undefined; // The parser's message would quote the text.
  }
}
