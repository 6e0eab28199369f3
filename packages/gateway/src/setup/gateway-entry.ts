// The entry that starts the gateway in a client's file, and the config that it names.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { defaultConfigFile, projectsFolder } from "../config/config.js";
import type { ReadServer } from "../config/contents.js";
import type { Machine } from "../config/dialects/dialect.js";
import { type Path } from "../config/document.js";
import { UnresolvedVariable } from "../config/variables.js";
import { type Edit } from "./edit/edit.js";
import { targetOf } from "./files.js";
import { type Entry } from "./portable.js";
import { gatewayProgram } from "./programs.js";
import { type FoundServer, type Place } from "./survey.js";

/** What happens in one place of a client's. */
export interface Move {
  readonly place: Place;
  readonly config: string;
  readonly servers: readonly FoundServer[];
  /** `isNew` is false for an entry that is there already, which at most gets what `edits` change. */
  readonly gateway: { readonly path: Path; readonly entry: Entry; readonly isNew: boolean };
  readonly edits: readonly Edit[];
}

/** The config of the user's servers is `userConfig`. A project's is kept out of the project, since it may hold secrets. */
export function configFor({ project }: Place, userConfig: string, { home }: Machine): string {
  if (project === undefined) return userConfig;
  const digest = createHash("sha256").update(targetOf(project)).digest("hex").slice(0, 8);
  return join(projectsFolder(home), `${basename(project).replace(/[^\w-]/g, "_")}-${digest}`, "mcp_config.json");
}

/** The entry that starts the gateway on this config, if the place has one. */
export function gatewayOn({ gateways, project }: Place, config: string, { home }: Machine): ReadServer | undefined {
  return gateways.find(({ fields, context }) => {
    const words = [fields.command, ...(fields.args ?? [])].join("\0");
    const given = /[\0 ](?:--config[\0 =]|-c\0)([^\0]+)/.exec(words)?.[1];
    const file =
      given === undefined ? defaultConfigFile(home) : resolve(project ?? home, expanded(given, context.variables));
    return targetOf(file) === targetOf(config);
  });
}

function expanded(text: string, variables: ReadServer["context"]["variables"]): string {
  try {
    return variables.expand(text);
  } catch (error) {
    if (error instanceof UnresolvedVariable) return text;
    throw error;
  }
}

export function moveOf(
  place: Place,
  servers: readonly FoundServer[],
  config: string,
  variables: readonly string[],
  machine: Machine,
): Move {
  const { client, project } = place;
  const old = gatewayOn(place, config, machine);
  const taken = [...place.servers.map(({ name }) => name), ...place.gateways.map(({ draft }) => draft.name)];
  // A project's entry of the same name would hide the user's.
  const name = old?.draft.name ?? freeName([project ? "codecall-project" : "codecall"], taken);
  const path = old?.draft.path ?? [...(servers[0]?.read.draft.path.slice(0, -1) ?? []), name];
  const { command, script } = gatewayProgram(machine);
  const entry = client.entry({
    name,
    command,
    args: [script, "stdio", "--config", config],
    variables: [...new Set(variables)],
  });
  const edits: Edit[] = old ? refreshed(place, old, entry) : [{ put: path, value: entry }];
  const drops = servers.map(({ read }) => ({ drop: read.draft.path }));
  return { place, config, servers, gateway: { path, entry, isNew: !old }, edits: [...edits, ...drops] };
}

/** An entry that is there gains the variables that it lacks, and new paths if its own lead nowhere any more. */
function refreshed({ document }: Place, { draft, fields }: ReadServer, entry: Entry): Edit[] {
  const isStale = [fields.command, fields.args?.[0]].some(
    (word) => word !== undefined && isAbsolute(word) && !existsSync(word),
  );
  const base = document.at([...draft.path, "transport", "command"]) ? [...draft.path, "transport"] : draft.path;
  return Object.entries(entry).flatMap(([field, wanted]): Edit[] => {
    const path = [...base, field];
    const had = document.at(path);
    if (/^(command|cmd|args)$/.test(field)) return isStale ? [{ put: path, value: wanted }] : [];
    if (!/^env(_vars|_keys)?$/.test(field)) return [];
    if (!Array.isArray(wanted))
      return Object.entries(Object(wanted)).flatMap(([name, value]) =>
        Object.hasOwn(Object(had), name) ? [] : [{ put: [...path, name], value }],
      );
    const list: unknown[] = Array.isArray(had) ? had : [];
    return wanted
      .filter((name) => !list.includes(name))
      .map((value, offset) => ({ put: [...path, list.length + offset], value }));
  });
}

export function freeName(wanted: readonly string[], taken: readonly string[]): string {
  for (let count = 0; ; count++) {
    const name = wanted[count] ?? `${wanted.at(-1)}-${count - wanted.length + 2}`;
    if (!taken.includes(name)) return name;
  }
}
