// Turns a file or an address into data.
import { readFile, stat } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { clip, messageOf } from "#core/sources";
import { networkProblemOf } from "../upstream/problem.js";
import { systemCodeOf } from "../upstream/system-errors.js";
import { readBody } from "../upstream/read-body.js";
import { decode } from "./decode.js";
import { MAX_REDIRECTS, redirectOf, USER_AGENT } from "./http.js";

const MAX_BYTES = 128 * 2 ** 20;

export interface Loading {
  readonly timeout: AbortSignal;
  /** Aborts with `timeout`, or when the caller gives up. */
  readonly signal: AbortSignal;
  /** What a request to this address may carry. */
  headersFor(url: URL): Readonly<Record<string, string>>;
  mayFollow(url: URL): boolean;
}

/** For messages. An address's query may hold a key. */
export function placeOf(url: URL): string {
  return url.protocol === "file:" ? fileURLToPath(url) : url.origin + url.pathname;
}

/** Throws an error that names the place and the cause. `url` is where it was found, after any redirects. */
export async function load(given: URL, loading: Loading): Promise<{ data: unknown; url: URL }> {
  try {
    const { bytes, url } = given.protocol === "file:" ? await read(given) : await download(given, loading);
    const text = decode(bytes);
    if (text === undefined || text.includes("\0"))
      throw new Error("it is not text in UTF-8, or in UTF-16 with a byte order mark. Save it as UTF-8");
    return { data: await parse(text), url };
  } catch (cause) {
    const code = systemCodeOf(cause);
    const why = loading.timeout.aborted
      ? "it did not arrive in time"
      : (networkProblemOf(cause)?.fix ?? (code === "ENOENT" ? "there is no such file" : (code ?? messageOf(cause))));
    throw new Error(`The document ${placeOf(given)} cannot be read: ${why}`);
  }
}

async function read(url: URL): Promise<{ bytes: Buffer; url: URL }> {
  const file = await stat(url);
  if (!file.isFile()) throw new Error("it is not a file");
  if (file.size > MAX_BYTES) throw new Error(`it is larger than ${MAX_BYTES} bytes`);
  return { bytes: await readFile(url), url };
}

async function download(first: URL, { signal, headersFor, mayFollow }: Loading): Promise<{ bytes: Buffer; url: URL }> {
  for (let url = first, redirects = 0; ; redirects++) {
    const accept = "application/json, application/yaml;q=0.9, */*;q=0.5";
    const headers = new Headers({ accept, "user-agent": USER_AGENT });
    for (const [name, value] of Object.entries(headersFor(url))) headers.set(name, value);
    const response = await fetch(url, { headers, signal, redirect: "manual" });
    if (response.ok) return { bytes: await readBody(response, MAX_BYTES), url };
    await response.body?.cancel();
    const next = redirectOf(response, url);
    if (!next || redirects === MAX_REDIRECTS) throw new Error(`its server answered with HTTP ${response.status}`);
    if (next.origin !== url.origin && !mayFollow(next))
      throw new Error(`it redirects to ${placeOf(next)}. If you trust that, give that address, or allow it`);
    url = next;
  }
}

async function parse(given: string): Promise<unknown> {
  const text = given.replace(/^\uFEFF+/, "");
  if (/^\s*</.test(text)) throw new Error("it is a web page or XML. Give the JSON or YAML that the page shows");
  try {
    return JSON.parse(text);
  } catch {
    // YAML takes most of what is nearly JSON, and its errors name the line.
  }
  if (/^\s*(\{|\/[/*])/.test(text)) {
    const errors: import("jsonc-parser").ParseError[] = [];
    const data: unknown = (await import("jsonc-parser")).parse(text, errors, { allowTrailingComma: true });
    if (errors.length === 0) return data;
  }
  const { parse: parseYaml } = await import("yaml");
  try {
    // Aliases stay shared objects, which are read once. Looking for repeated keys takes quadratic time.
    return parseYaml(text.replace(/\r\n?/g, "\n"), {
      merge: true,
      uniqueKeys: false,
      maxAliasCount: 100_000,
      logLevel: "error",
    });
  } catch (error) {
    throw new Error(`it is neither JSON nor YAML. ${clip(messageOf(error).replace(/:?\n.*/s, ""), 200)}`);
  }
}
