// Carries a plan out in an order that loses nothing if it stops halfway: a server is in the gateway's config, in a
// backup and in the record before it leaves its client.
import { ConfigError } from "../config/document.js";
import { openDocument } from "../config/formats/open.js";
import { edited, sameValue } from "./edit/edit.js";
import { writeWhole } from "./files.js";
import type { Move } from "./gateway-entry.js";
import type { Plan } from "./plan.js";
import { backUp, digestOf, readRecord, writeRecord } from "./record.js";

/** Reports each file as it is written. Throws a {@link ConfigError}. */
export function applyPlan(
  { configs, moves }: Plan,
  home: string,
  done: (file: string, backup: string | undefined) => void,
): void {
  const record = readRecord(home);
  for (const move of moves) current(move);
  for (const config of configs) {
    const { file, before, bytes } = config;
    const backup = before && backUp(home, "codecall", file, before);
    config.save();
    record.configs.push({ file, backup, sha256: digestOf(bytes) });
    writeRecord(home, record);
    done(file, backup);
  }
  for (const move of moves) {
    const { place, config, servers, gateway, edits } = move;
    const document = current(move);
    const { file } = document;
    const { bytes } = edited(document, edits);
    const backup = backUp(home, place.client.id, file, document.bytes);
    const removed = servers.map(({ read }) => read.draft.path);
    record.clients.push({
      client: place.client.id,
      file,
      backup,
      sha256: digestOf(bytes),
      config,
      removed,
      added: gateway.isNew ? gateway.path : undefined,
    });
    writeRecord(home, record);
    writeWhole(file, bytes);
    done(file, backup);
  }
}

/** A client that is running may have written its file while the user was reading the plan. */
function current({ place, servers, gateway }: Move): ReturnType<typeof openDocument> {
  const now = openDocument(place.document.file);
  const paths = [gateway.path, ...servers.map(({ read }) => read.draft.path)];
  if (paths.every((path) => sameValue(now.at(path), place.document.at(path)))) return now;
  throw new ConfigError(`The servers in ${now.file} have changed meanwhile. Run the command again`);
}
