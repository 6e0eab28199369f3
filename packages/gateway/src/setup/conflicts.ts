// Clients share a gateway, so moving a server for one of them can undo what another has restricted.
import type { ReadServer } from "../config/contents.js";
import type { Machine } from "../config/dialects/dialect.js";
import { reachable } from "../config/dialects/tool-rules.js";
import { ConfigError } from "../config/document.js";
import { edited } from "./edit/edit.js";
import { targetOf } from "./files.js";
import { configFor, gatewayOn, moveOf } from "./gateway-entry.js";
import { OwnConfig, entryOf, isOff } from "./own-config.js";
import { sameServer } from "./portable.js";
import { readPlace, type FoundServer, type Place } from "./survey.js";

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
