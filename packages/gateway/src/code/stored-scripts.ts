// The one place where a script's name becomes a path. A name is checked before any file is touched, and a file is
// opened once, without following a link, and read up to its limit. Nothing is cached, and nothing is written.
import { constants, lstat, open, readdir } from "node:fs/promises";
import { join } from "node:path";
import { PublicMcpError } from "codecall/host";
import { decodeText } from "../text.js";
import { systemCodeOf } from "../values.js";

export type Language = "javascript" | "typescript";
type Flaw = keyof typeof FLAWS;

export interface ScriptListing {
  readonly dir: string;
  readonly scripts: readonly {
    readonly name: string;
    readonly paths: readonly string[];
    readonly status: "ok" | "ambiguous" | "invalid";
    readonly reason?: Flaw;
  }[];
}

export const MAX_SCRIPT_BYTES = 262_144;
const MAX_NAME_LENGTH = 64;
const NAMES_SHOWN = 20;
const FILE_NAME = /^([A-Za-z0-9_-]{1,64})\.[jt]s$/;
const FLAWS = {
  empty: "a script needs at least 1 byte",
  oversized: `scripts are limited to ${MAX_SCRIPT_BYTES} bytes`,
  unreadable: "it must be text in UTF-8 or UTF-16 that the gateway may read",
  "non-regular": "a link, a folder or a device cannot be a script",
};

export async function listScripts(dir: string): Promise<ScriptListing> {
  const scripts: ScriptListing["scripts"][number][] = [];
  for (const [name, paths] of await candidates(dir)) {
    const read = paths.length === 1 && paths[0] ? await readScript(paths[0]) : undefined;
    if (read === undefined) scripts.push({ name, paths, status: "ambiguous" });
    else
      scripts.push(
        "flaw" in read ? { name, paths, status: "invalid", reason: read.flaw } : { name, paths, status: "ok" },
      );
  }
  return { dir, scripts };
}

/** Throws a `PublicMcpError` that carries the REST route's code and status. */
export async function loadScript(
  dir: string,
  name: string,
  asked: Language | undefined,
): Promise<{ code: string; language: Language }> {
  checkName(name);
  // The listing, unlike a look-up, tells `Report.js` from `report.js` on every file system.
  const [path, other] = (await candidates(dir)).get(name) ?? [];
  if (path === undefined) throw await notFound(dir, name);
  const refusal = (text: string, code: string): PublicMcpError =>
    new PublicMcpError(`stored script "${name}" ${text}`, code);
  if (other !== undefined)
    throw refusal(`is ambiguous: ${path} and ${other} both exist — remove one`, "SCRIPT_UNUSABLE");

  const language = path.endsWith(".ts") ? "typescript" : "javascript";
  if (asked !== undefined && asked !== language) {
    const conflict = `is a ${path.slice(-3)} file (${language}) but language "${asked}" was requested`;
    throw refusal(`${conflict} — leave language out`, "INVALID_LANGUAGE");
  }
  const read = await readScript(path);
  if ("flaw" in read) throw refusal(`(${path}) is ${read.flaw}: ${FLAWS[read.flaw]}`, "SCRIPT_UNUSABLE");
  return { code: read.code, language };
}

function checkName(name: string): void {
  const stray = /[^A-Za-z0-9_-]/u.exec(name)?.[0];
  if (stray === undefined && name.length >= 1 && name.length <= MAX_NAME_LENGTH) return;
  const why =
    stray === undefined ? `it has ${name.length} characters` : `character ${JSON.stringify(stray)} is not allowed`;
  const rule = `a name is 1-${MAX_NAME_LENGTH} characters of A-Za-z0-9_-, never a path and without its extension`;
  throw new PublicMcpError(
    `invalid script name ${JSON.stringify(name.slice(0, 100))}: ${why} (${rule})`,
    "INVALID_SCRIPT_NAME",
  );
}

async function notFound(dir: string, name: string): Promise<PublicMcpError> {
  const names = (await listScripts(dir)).scripts.filter(({ status }) => status === "ok").map((script) => script.name);
  const more = names.length > NAMES_SHOWN ? ` … and ${names.length - NAMES_SHOWN} more` : "";
  const rest =
    names.length === 0
      ? `: no stored scripts in ${dir} (create ${name}.js or ${name}.ts there)`
      : ` in ${dir}. Available scripts (${names.length}): ${names.slice(0, NAMES_SHOWN).join(", ")}${more}`;
  return new PublicMcpError(`stored script "${name}" not found${rest}`, "SCRIPT_NOT_FOUND", 404);
}

/** The files of each name, in alphabetical order. */
async function candidates(dir: string): Promise<Map<string, string[]>> {
  const files = await readdir(dir).catch((error: unknown) => {
    const code = systemCodeOf(error);
    if (code === "ENOENT" || code === "ENOTDIR") return [];
    throw new PublicMcpError(`The scripts in ${dir} cannot be listed (${code})`, "EXECUTION_FAILED", 500);
  });
  const byName = new Map<string, string[]>();
  for (const file of files.sort()) {
    const name = FILE_NAME.exec(file)?.[1];
    if (name !== undefined) byName.set(name, [...(byName.get(name) ?? []), join(dir, file)]);
  }
  return new Map([...byName].sort(([a], [b]) => (a < b ? -1 : 1)));
}

async function readScript(path: string): Promise<{ code: string } | { flaw: Flaw }> {
  try {
    // Windows has no O_NOFOLLOW, and opening a device can have an effect of its own.
    if (!(await lstat(path)).isFile()) return { flaw: "non-regular" };
    const file = await open(path, constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0));
    try {
      if (!(await file.stat()).isFile()) return { flaw: "non-regular" };
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(MAX_SCRIPT_BYTES + 1));
      if (bytesRead > MAX_SCRIPT_BYTES) return { flaw: "oversized" };
      const code = decodeText(buffer.subarray(0, bytesRead));
      return code ? { code } : { flaw: code === "" ? "empty" : "unreadable" };
    } finally {
      await file.close();
    }
  } catch (error) {
    return { flaw: systemCodeOf(error) === "ELOOP" ? "non-regular" : "unreadable" };
  }
}
