// What `codecall init` changed, so that it can be undone. The servers themselves, with their secrets, are in the backups.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { z } from "codecall/host";
import { defaultConfigFile } from "../config/config.js";
import { JsonDocument } from "../config/formats/json.js";
import { writeWhole } from "./files.js";

const VERSION = 1;

const path = z.array(z.union([z.string(), z.number()])).readonly();
const written = z.object({
  file: z.string(),
  /** Absent for a file that did not exist. */
  backup: z.string().optional(),
  /** Of the bytes that were written. */
  sha256: z.string(),
});
const clientChange = written.extend({
  client: z.string(),
  config: z.string(),
  removed: z.array(path),
  /** The gateway's entry, if this change added it. */
  added: path.optional(),
});
const schema = z.object({
  version: z.literal(VERSION, { error: "a later release of CodeCall wrote this. Use that one" }),
  clients: z.array(clientChange),
  configs: z.array(written),
});

export type SetupRecord = z.output<typeof schema>;
export type ClientChange = z.output<typeof clientChange>;

const folderOf = (home: string): string => dirname(defaultConfigFile(home));
const fileOf = (home: string): string => join(folderOf(home), "init.json");

export const digestOf = (bytes: Uint8Array): string => createHash("sha256").update(bytes).digest("hex");

/** Oldest first. Throws a `ConfigError`. */
export function readRecord(home: string): SetupRecord {
  if (!existsSync(fileOf(home))) return { version: VERSION, clients: [], configs: [] };
  const document = new JsonDocument(fileOf(home));
  document.read(schema.shape.version, "version");
  return document.parse(schema, document.value, []);
}

export function writeRecord(home: string, record: SetupRecord): void {
  if (record.clients.length + record.configs.length === 0) rmSync(fileOf(home), { force: true });
  else writeWhole(fileOf(home), `${JSON.stringify(record, undefined, 2)}\n`, { secret: true });
}

/** Not beside the file, where a project's repository would pick its secrets up. Returns the copy's path. */
export function backUp(home: string, label: string, file: string, bytes: Uint8Array): string {
  const backups = join(folderOf(home), "backups");
  mkdirSync(backups, { recursive: true, mode: 0o700 });
  const time = new Date().toISOString().slice(0, 19).replaceAll(":", "");
  const copy = join(mkdtempSync(join(backups, `${time}-${label}-`)), basename(file));
  writeWhole(copy, bytes, { secret: true });
  return copy;
}
