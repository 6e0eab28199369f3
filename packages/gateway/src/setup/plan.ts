// Works out every change that importing the chosen servers makes. Nothing is written here.
import type { Machine } from "../config/dialects/dialect.js";
import { STRICTEST_FIRST, reachable, restricting } from "../config/dialects/tool-rules.js";
import { sameValue } from "./edit/edit.js";
import { configFor, freeName, gatewayOn, moveOf, type Move } from "./gateway-entry.js";
import { OwnConfig, entryOf, isOff } from "./own-config.js";
import { sameServer, toolLists, variablesOf } from "./portable.js";
import { type FoundServer, type Place } from "./survey.js";

export interface Plan {
  readonly configs: readonly OwnConfig[];
  readonly moves: readonly Move[];
  /** The imported servers that have an address and no token, each with its config. */
  readonly logins: readonly { readonly name: string; readonly config: string }[];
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

/** Throws a `ConfigError`. */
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
