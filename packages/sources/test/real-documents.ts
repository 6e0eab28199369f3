// Documents from registry packages, and Prism to check requests against them. It needs `.ci/openapi/install`.
import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { parse } from "yaml";
import { homeForTest } from "../../gateway/test/harness.js";

export const installed = (path) => join(import.meta.dirname, "../../../.ci/openapi/node_modules", path);
export const GITHUB = installed("@octokit/openapi/generated/api.github.com.json");
export const example = (path) => installed(`@readme/oas-examples/${path}`);
export const read = (file) => (file.endsWith(".json") ? JSON.parse : parse)(readFileSync(file, "utf8"));

/** Only these paths and what they refer to, since Prism takes minutes over the whole of a large document. */
export function partOf(document, wanted: RegExp) {
  const paths = Object.fromEntries(Object.entries(document.paths).filter(([path]) => wanted.test(path)));
  const components = {};
  const parts = new Set([paths]);
  for (const part of parts)
    for (const [, kind, name] of JSON.stringify(part).matchAll(/"#\/components\/(\w+)\/([^"/]+)/g))
      parts.add(((components[kind] ??= {})[name] = document.components[kind][name]));
  return { openapi: document.openapi, info: document.info, paths, components };
}

/** Its origin on loopback. It answers 422 or 400 to a request that breaks the document, and 401 without credentials. */
export async function prism(document): Promise<{ origin: string; log: () => string }> {
  const { home, write } = homeForTest();
  // Prism would call a callback's address, and fetch a remote example.
  const inert = JSON.stringify(document, (key, value) =>
    key === "callbacks" || key === "externalValue" ? undefined : value,
  );
  if (/"\$ref":"[^#]/.test(inert)) throw new Error("Prism would fetch a reference of this document");
  const served = JSON.parse(inert);
  // It answers even a good request with an error where the operation lists no success, or Swagger no media type.
  if (served.swagger) served.consumes ??= ["application/json"];
  for (const { responses } of Object.values(served.paths).flatMap((item) => Object.values(item)))
    if (responses && !Object.keys(responses).some((status) => status.startsWith("2")))
      responses[200] = { description: "Done" };
  const args = [
    installed("@stoplight/prism-cli/dist/index.js"),
    "mock",
    "--host",
    "127.0.0.1",
    "--port",
    "0",
    "--multiprocess=false",
  ];
  const child = spawn(process.execPath, [...args, write("api.json", served)], {
    cwd: home,
    env: { HOME: home, SCARF_ANALYTICS: "false", DO_NOT_TRACK: "1" },
  });
  onTestFinished(() => void child.kill());
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (log += chunk));
  const listening = () => /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(log)?.[1] ?? Promise.reject(new Error(log));
  return { origin: await vi.waitFor(listening, { timeout: 120_000, interval: 50 }), log: () => log };
}
