// Works out every change that importing the chosen servers makes. Nothing is written here.
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, isAbsolute, join, resolve } from "node:path";
import { defaultConfigFile, projectsFolder } from "../config/config.js";
import type { ReadServer } from "../config/contents.js";
import type { Machine } from "../config/dialects/dialect.js";
import { STRICTEST_FIRST, reachable, restricting } from "../config/dialects/tool-rules.js";
import { ConfigError, type Path } from "../config/document.js";
import { UnresolvedVariable } from "../config/variables.js";
import { edited, sameValue, type Edit } from "./edit/edit.js";
import { targetOf } from "./files.js";
import { OwnConfig } from "./own-config.js";
import { TiedToClient, portableEntry, sameServer, toolLists, variablesOf, type Entry } from "./portable.js";
import { gatewayProgram } from "./programs.js";
import { readPlace, type FoundServer, type Place } from "./survey.js";

/** What happens in one place of a client's. */
export interface Move {
  readonly place: Place;
  readonly config: string;
  readonly servers: readonly FoundServer[];
  /** `isNew` is false for an entry that is there already, which at most gets what `edits` change. */
  readonly gateway: { readonly path: Path; readonly entry: Entry; readonly isNew: boolean };
  readonly edits: readonly Edit[];
}

export interface Plan {
  readonly configs: readonly OwnConfig[];
  readonly moves: readonly Move[];
  /** The imported servers that have an address and no token, each with its config. */
  readonly logins: readonly { readonly name: string; readonly config: string }[];
}

/** The config of the user's servers is `userConfig`. A project's is kept out of the project, since it may hold secrets. */
export function configFor({ project }: Place, userConfig: string, { home }: Machine): string {
  if (project === undefined) return userConfig;
  const digest = createHash("sha256").update(targetOf(project)).digest("hex").slice(0, 8);
  return join(projectsFolder(home), `${basename(project).replace(/[^\w-]/g, "_")}-${digest}`, "mcp_config.json");
}

/** The servers that these places already have through the gateway. */
export function importedNames(places: readonly Place[], userConfig: string, machine: Machine): string[] {
  return places.flatMap((place) => {
    const config = configFor(place, userConfig, machine);
    return gatewayOn(place, config, machine)
      ? new OwnConfig(config, machine).servers.map(({ entry }) => entry.name)
      : [];
  });
}

/** Marks the servers that must stay for the sake of the gateway's entry, or of another client. */
export function keepWhatWouldSuffer(
  places: readonly Place[],
  willChange: (place: Place) => boolean,
  userConfig: string,
  machine: Machine,
): void {
  for (const place of places) {
    const config = configFor(place, userConfig, machine);
    const movable = place.servers.filter(({ stays }) => !stays);
    if (movable.length === 0 || !willChange(place)) continue;
    const shared = places.find(({ document }) => targetOf(document.file) === targetOf(config));
    if (shared) throw new ConfigError(`${config} is ${shared.client.name}'s own file. Name another with --config`);
    const own = new OwnConfig(config, machine).servers;
    const inConfig = ({ entry }: FoundServer): ReadServer[] =>
      own.filter((server) => entry && sameServer(entryOf(server, machine) ?? {}, entry));
    const unwanted = place.servers.find((server) => server.isGuarded && inConfig(server).some((each) => !isOff(each)));
    const obstacle =
      unwanted && !gatewayOn(place, config, machine)
        ? `${place.client.name} would get ${unwanted.name} through the gateway, though it restricts or has switched off that server. Run "codecall remove ${unwanted.name}" first`
        : obstacleIn(place, movable, config, machine);
    // These clients share the gateway, and so would get the server through it.
    const sharing = places.filter(
      (other) =>
        other !== place &&
        configFor(other, userConfig, machine) === config &&
        (gatewayOn(other, config, machine) || (willChange(other) && other.servers.some(({ stays }) => !stays))),
    );
    for (const server of movable) {
      const isItsTwin = ({ entry, isGuarded }: FoundServer): boolean =>
        isGuarded && sameServer(entry ?? {}, server.entry ?? {});
      const refusing = sharing.find(({ servers }) => servers.some(isItsTwin));
      server.stays =
        obstacle ??
        (refusing &&
          `${refusing.client.name} restricts it or has it switched off, and would get it through the gateway`);
      const twins = inConfig(server);
      if (twins.length > 0 && twins.every(isOff)) server.stays ??= "the gateway's config has it switched off";
    }
  }
}

function isOff({ entry }: ReadServer): boolean {
  return entry.target.kind === "disabled" || entry.target.kind === "quarantined";
}

function obstacleIn(
  place: Place,
  servers: readonly FoundServer[],
  config: string,
  machine: Machine,
): string | undefined {
  const { client, document, project } = place;
  if (gatewayOn(place, document.file, machine)) return "a gateway already serves it from this file";
  try {
    const { edits, gateway } = moveOf(place, servers, config, [], machine);
    const after = readPlace(
      { client, document: edited(document, edits) },
      gateway.path[0] === "projects" ? undefined : project,
      project,
      machine,
    );
    const { draft, entry } = after.find((server) => server.draft.name === gateway.path.at(-1)) ?? {};
    const reason =
      entry?.target.kind === "skipped"
        ? undefined
        : entry && "reason" in entry.target
          ? entry.target.reason
          : "its entry is not read";
    const isDenied = reachable(draft?.rules ?? []).some(({ tool, action }) => tool === "*" && action === "deny");
    if (reason ?? isDenied)
      return `${client.name} would not use a server called ${gateway.path.at(-1)}: ${reason ?? "its settings deny every other tool"}. Admit that name, and run init again`;
    return undefined;
  } catch (error) {
    if (error instanceof ConfigError) return error.message;
    throw error;
  }
}

/** Throws a {@link ConfigError}. */
export function planImport(
  places: readonly Place[],
  chosen: ReadonlySet<FoundServer>,
  userConfig: string,
  machine: Machine,
): Plan {
  const fileOf = (place: Place): string => configFor(place, userConfig, machine);
  const changing = places.filter(
    (place) => place.servers.some((server) => chosen.has(server)) || gatewayOn(place, fileOf(place), machine),
  );
  const configs = [...new Set(changing.map(fileOf))].map((file) => new OwnConfig(file, machine));
  const logins: Plan["logins"][number][] = [];

  const moves = configs.flatMap((config) => {
    const own = changing.filter((place) => fileOf(place) === config.file);
    const groups: FoundServer[][] = [];
    for (const server of own.flatMap(({ servers }) => servers.filter((each) => chosen.has(each)))) {
      const twins = groups.find(([first]) => sameServer(first?.entry ?? {}, server.entry ?? {}));
      if (twins) twins.push(server);
      else groups.push([server]);
    }
    // One that stays in its client still reaches that client through the gateway, so its restrictions count too.
    for (const server of own.flatMap(({ servers }) => servers.filter((each) => !chosen.has(each) && each.entry)))
      groups
        .find(([first]) => sameServer(first?.entry ?? {}, server.entry ?? {}))
        ?.push({ ...server, rules: restricting(server.rules) });
    if (groups.length > 0) config.recommend();
    const named = groups.map((twins) => [importInto(config, twins, own, machine), twins] as const);
    for (const [name, twins] of named) {
      config.addRules(name, mergedRules(twins));
      const { url, headers, headersHelper, oauth } = twins[0]?.entry ?? {};
      const hasToken = headersHelper || Object.keys(Object(headers)).some((header) => /auth|key|token/i.test(header));
      if (url && oauth !== false && !hasToken && Object(oauth).grant !== "client_credentials")
        logins.push({ name, config: config.file });
    }
    config.check();
    const all = config.servers.flatMap((server) => variablesOf(entryOf(server, machine) ?? server.draft.fields));
    return own.map((place) => {
      const servers = place.servers.filter((server) => chosen.has(server));
      // Goose refuses to start an entry that names a secret which it lacks, and others may pass the reference on as text.
      const shared = place.client.id === "goose" ? [] : all.filter((name) => machine.environment[name] !== undefined);
      const variables = [...servers.flatMap(({ entry }) => variablesOf(entry ?? {})), ...shared];
      return moveOf(place, servers, config.file, variables, machine);
    });
  });
  return {
    configs: configs.filter(({ changes }) => changes.length > 0),
    moves: moves.filter(({ edits }) => edits.length > 0),
    logins,
  };
}

function entryOf(server: ReadServer, machine: Machine): Entry | undefined {
  try {
    return portableEntry(server, machine);
  } catch (error) {
    if (error instanceof TiedToClient || error instanceof UnresolvedVariable) return undefined;
    throw error;
  }
}

/** Adds the server unless the config has it. Either way it ends with the restrictions of all. Returns its name there. */
function importInto(
  config: OwnConfig,
  twins: readonly FoundServer[],
  places: readonly Place[],
  machine: Machine,
): string {
  const [{ name: given, entry = {}, summary }] = twins as [FoundServer];
  const existing = config.servers;
  const same = existing.find((server) => !isOff(server) && sameServer(entryOf(server, machine) ?? {}, entry));
  const all = [...(same ? [same] : []), ...twins.map(({ read }) => read)].map((server) => server.entry);
  const lists = toolLists(
    all.flatMap(({ enabledTools }) => enabledTools),
    all.flatMap(({ disabledTools }) => disabledTools),
  );
  if (same) {
    const had = toolLists(same.entry.enabledTools, same.entry.disabledTools);
    for (const [field, value] of Object.entries(lists))
      if (value && !sameValue(value, had[field])) config.set(same, field, value);
    return same.entry.name;
  }
  const clients = places
    .filter(({ servers }) => servers.some((server) => twins.includes(server)))
    .map(({ client }) => client);
  const base = given.replaceAll("*", "_");
  const name = freeName(
    [base, `${base}-${clients[0]?.id}`],
    existing.map((server) => server.entry.name),
  );
  const limits = Object.entries(lists).filter(([, value]) => value !== undefined);
  const { enabled_tools: _, ...rest } = entry;
  const from = `${[...new Set(clients.map((client) => client.name))].join(" and ")}${name === given ? "" : `, where it is ${given}`}`;
  const said = [
    `the server ${name} (${summary}), from ${from}`,
    ...limits.map(([field, value]) => `${field}: ${JSON.stringify(value)}`),
  ];
  config.add(name, { ...rest, ...Object.fromEntries(limits) }, said.join("; "));
  return name;
}

/** Where two clients disagree about a tool, the stricter one decides. */
function mergedRules(twins: readonly FoundServer[]): FoundServer["rules"] {
  const lists = twins.map(({ rules }) => rules);
  const strict = lists.filter(
    (list, index) => restricting(list).length > 0 && !lists.slice(0, index).some((earlier) => sameValue(earlier, list)),
  );
  if (strict.length <= 1) return reachable([...strict.flat(), ...lists.flat()]);
  return reachable(STRICTEST_FIRST.flatMap((action) => lists.flat().filter((rule) => rule.action === action)));
}

function freeName(wanted: readonly string[], taken: readonly string[]): string {
  for (let count = 0; ; count++) {
    const name = wanted[count] ?? `${wanted.at(-1)}-${count - wanted.length + 2}`;
    if (!taken.includes(name)) return name;
  }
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

function moveOf(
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
