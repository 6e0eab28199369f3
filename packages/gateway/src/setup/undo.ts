// Takes back what `codecall init` did. A file that nobody has touched since gets its old bytes. In any other, only
// init's own changes are reversed.
import { existsSync, rmSync } from "node:fs";
import { ConfigError, readBytes, type ConfigDocument } from "../config/document.js";
import { openDocument } from "../config/formats/open.js";
import { CLIENTS } from "./clients.js";
import { edited, sameValue, sourceOf, type Edit } from "./edit/edit.js";
import { targetOf, writeWhole } from "./files.js";
import { backUp, digestOf, readRecord, writeRecord, type ClientChange, type SetupRecord } from "./record.js";

export interface Reversal {
  readonly file: string;
  /** Absent for a config of the gateway's. */
  readonly client?: string;
  readonly changes: readonly string[];
  /** Whether it could not be done, and so stays in the record. */
  readonly failed?: boolean;
}

/** With `write` false, only says what would happen. `clients` are ids; undefined is all. Throws a {@link ConfigError}. */
export function undoInit(home: string, clients: readonly string[] | undefined, write: boolean): Reversal[] {
  const record = readRecord(home);
  const reversals: Reversal[] = [];
  const due = record.clients.filter(({ client }) => clients?.includes(client) ?? true);
  for (const [file, changes] of groupByFile(due)) {
    const id = changes[0]?.client ?? "";
    const client = CLIENTS.find((each) => each.id === id)?.name ?? id;
    try {
      reversals.push({ file, client, changes: restoreClient(home, file, changes, write) });
      record.clients = record.clients.filter((change) => !changes.includes(change));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      reversals.push({ file, client, changes: [error.message], failed: true });
    }
    if (write) writeRecord(home, record);
  }
  const unused = record.configs.filter(({ file }) => !record.clients.some(({ config }) => config === file));
  for (const [file, changes] of groupByFile(unused)) {
    if (existsSync(file)) reversals.push({ file, changes: [restoreConfig(file, changes, write)] });
    record.configs = record.configs.filter((change) => change.file !== file);
    if (write) writeRecord(home, record);
  }
  return reversals;
}

/** Each file's changes, the newest first. */
function groupByFile<Change extends { file: string }>(changes: readonly Change[]): [string, Change[]][] {
  return [...new Set(changes.map(({ file }) => file))].map((file) => [
    file,
    changes.filter((each) => each.file === file).toReversed(),
  ]);
}

function restoreClient(home: string, file: string, changes: readonly ClientChange[], write: boolean): string[] {
  if (!existsSync(file)) return [`It no longer exists. Its first backup is ${changes.at(-1)?.backup}`];
  const now = openDocument(file);
  const said: string[] = [];
  let isTouched = false;
  const restored = changes.reduce((document, change) => {
    const backup = openDocument(file, readBytes(change.backup ?? ""));
    const edits = reverse(document, backup, change, said);
    if (digestOf(document.bytes) === change.sha256) return backup;
    isTouched = true;
    return edited(document, edits);
  }, now);
  if (isTouched) said.push("Keeps what else has changed since");
  if (!write) return said;
  // The user may have added something to the gateway's entry.
  if (isTouched) said.push(`The file as it was until now is in ${backUp(home, "undo", file, now.bytes)}`);
  writeWhole(file, restored.bytes);
  return said;
}

function reverse(
  document: ConfigDocument,
  backup: ConfigDocument,
  { removed, added }: ClientChange,
  said: string[],
): Edit[] {
  const edits: Edit[] = [];
  for (const path of removed) {
    const [value, now] = [backup.at(path), document.at(path)];
    if (now === undefined) {
      edits.push({ put: path, value, source: sourceOf(backup, path) });
      said.push(`Puts back ${path.at(-1)}`);
    } else if (!sameValue(now, value)) said.push(`Keeps the new ${path.at(-1)}. The old one is in the backup`);
  }
  if (added && document.at(added) !== undefined) {
    edits.push({ drop: added });
    said.push(`Removes ${added.at(-1)}`);
  }
  return edits;
}

function restoreConfig(file: string, changes: SetupRecord["configs"], write: boolean): string {
  let bytes: Uint8Array | undefined = readBytes(file);
  for (const { sha256, backup } of changes) {
    if (!bytes || digestOf(bytes) !== sha256 || (backup && !existsSync(backup)))
      return "Stays as it is, since it has been changed";
    bytes = backup === undefined ? undefined : readBytes(backup);
  }
  if (write && bytes) writeWhole(file, bytes);
  if (write && !bytes) rmSync(targetOf(file));
  return bytes ? "Becomes what it was before" : "Is deleted, since init made it";
}
