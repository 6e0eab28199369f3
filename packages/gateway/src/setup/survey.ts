// Finds the clients' files, and judges for each server whether the gateway can take it over without any loss.
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { readContents, type ReadServer } from "../config/contents.js";
import { ALWAYS_ALLOWED } from "../config/dialects/common.js";
import { SideFiles, type Machine } from "../config/dialects/dialect.js";
import { reachable, restricting, type ToolRule } from "../config/dialects/tool-rules.js";
import { ConfigError, spell, type ConfigDocument } from "../config/document.js";
import { ITSELF } from "../config/entry.js";
import { UnresolvedVariable } from "../config/variables.js";
import { CLIENTS, type Client } from "./clients.js";
import { sameValue } from "./edit/edit.js";
import { isWritable } from "./files.js";
import { TiedToClient, portableEntry, summaryOf, type Entry } from "./portable.js";

/** The servers that one file gives the user, or gives one project. */
export interface Place {
  readonly client: Client;
  readonly document: ConfigDocument;
  readonly project: string | undefined;
  readonly servers: FoundServer[];
  /** The entries that start a gateway. */
  readonly gateways: readonly ReadServer[];
}

export interface FoundServer {
  readonly name: string;
  readonly read: ReadServer;
  readonly summary: string;
  /** As the gateway's config would have it. A server that is switched off has one too, by which it is known elsewhere. */
  readonly entry: Entry | undefined;
  readonly rules: readonly ToolRule[];
  /** Fields that the gateway has no use for. */
  readonly dropped: readonly string[];
  /** Why it must stay in the client. */
  stays: string | undefined;
  /** Whether its client holds it back in a way that the gateway would not. */
  isGuarded: boolean;
}

export interface Survey {
  readonly places: readonly Place[];
  /** One for each file that could not be read. */
  readonly problems: readonly { readonly client: Client; readonly message: string }[];
}

export function survey(machine: Machine): Survey {
  const sideFiles = new SideFiles(true);
  const places: Place[] = [];
  const problems: Survey["problems"][number][] = [];
  const seen = new Set<string>();
  for (const client of CLIENTS) {
    const files = [
      ...client.userFiles(machine).map((file) => ({ file: resolve(file), owner: undefined })),
      ...(client.projectFiles ?? []).map((name) => ({ file: join(machine.cwd, name), owner: machine.cwd })),
    ];
    for (const { file, owner } of files) {
      // In the home folder, a project's file is the user's. And two clients may share a file by a link.
      if (!existsSync(file) || seen.size === seen.add(realpathSync(file)).size) continue;
      try {
        for (const document of sideFiles.open(file))
          places.push(...placesIn(client, document, owner, machine, sideFiles));
      } catch (error) {
        if (!(error instanceof ConfigError)) throw error;
        problems.push({ client, message: error.message });
      }
    }
  }
  keepOverridden(places);
  return { places, problems };
}

export function readPlace(
  { client, document }: Pick<Place, "client" | "document">,
  owner: string | undefined,
  project: string | undefined,
  machine: Machine,
  sideFiles: SideFiles = new SideFiles(true),
): readonly ReadServer[] {
  return readContents(client.dialect, { ...machine, document, sideFiles, project }, owner).servers;
}

function placesIn(
  client: Client,
  document: ConfigDocument,
  owner: string | undefined,
  machine: Machine,
  sideFiles: SideFiles,
): Place[] {
  const read = (project: string | undefined): readonly ReadServer[] =>
    readPlace({ client, document }, owner, project, machine, sideFiles);
  const placeOf = (servers: readonly ReadServer[], project: string | undefined): Place => ({
    client,
    document,
    project,
    servers: servers.filter(({ entry }) => entry.target !== ITSELF).map((server) => judge(server, machine)),
    gateways: servers.filter(({ entry }) => entry.target === ITSELF),
  });
  const own = placeOf(read(owner), owner);
  if (owner) return own.servers.length + own.gateways.length > 0 ? [own] : [];

  // The user's gateway is the same in every project, so it cannot keep what holds in one of them only.
  for (const project of new Set([machine.cwd, ...(client.dialect?.projects?.(document) ?? [])])) {
    const there = own.servers.some(({ stays }) => !stays) ? read(project) : [];
    for (const server of own.servers) {
      const other = there.find(({ entry }) => entry.name === server.name);
      if (!other || sameValue(limitsOf(other), limitsOf(server.read))) continue;
      server.stays ??= `the project ${project} restricts or replaces it`;
      server.isGuarded = true;
    }
  }
  const local = read(machine.cwd).filter(({ draft }) => draft.project !== undefined);
  return [own, placeOf(local, local[0]?.draft.project)].filter(
    ({ servers, gateways }) => servers.length + gateways.length > 0,
  );
}

function limitsOf({ draft, entry }: ReadServer): unknown {
  return [draft.path, draft.withheld?.kind, restricting(reachable(draft.rules)), draft.lost, entry.enabledTools];
}

function judge(read: ReadServer, machine: Machine): FoundServer {
  const { draft, entry, unread, context } = read;
  const { target } = entry;
  let portable: Entry | undefined;
  let tied = draft.tied;
  try {
    portable = portableEntry(read, machine);
  } catch (error) {
    if (!(error instanceof TiedToClient || error instanceof UnresolvedVariable)) throw error;
    if (error instanceof TiedToClient) tied = error.message;
  }
  const isOff = target.kind === "disabled" || target.kind === "quarantined";
  const stays = [
    isOff && "it is switched off",
    target.kind !== "skipped" && tied,
    "reason" in target && target.reason,
    ...draft.lost,
    context.root.read_only_mode && "its file sets read_only_mode",
    !isWritable(draft.file) && "its file is read-only",
  ].find((reason) => typeof reason === "string");
  const dropped = unread
    .map((path) => spell(path.slice(draft.path.length)))
    .filter((field) => !ALWAYS_ALLOWED.some((each) => each === field));
  return {
    name: draft.name,
    read,
    summary: summaryOf(entry),
    entry: portable,
    rules: reachable(draft.rules),
    dropped,
    stays,
    isGuarded: isOff || draft.lost.length > 0 || read.fields.sandboxEnabled === true,
  };
}

/** Moving either of two entries of one name would bring the other to light. */
function keepOverridden(places: readonly Place[]): void {
  for (const place of places) {
    const others = places.filter(
      (other) => other !== place && other.client === place.client && (other.project ?? place.project),
    );
    for (const server of place.servers) {
      const twin = others.find(({ servers }) => servers.some(({ name }) => name === server.name));
      if (twin) server.stays ??= `${twin.document.file} has a server of this name too, and one overrides the other`;
    }
  }
}
