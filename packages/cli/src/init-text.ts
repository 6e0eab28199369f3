// What `codecall init` shows. It describes a change in place of printing a diff, whose lines would hold secrets.
import {
  defaultConfigFile,
  shellWord,
  spell,
  type FoundServer,
  type Move,
  type Place,
  type Plan,
  type Reversal,
} from "#gateway/setup";
import { indent } from "./output.js";

const section = (title: string, lines: readonly string[]): string => `${title}\n${indent(lines.join("\n"), 2)}`;

export function commandOn(config: string, home: string, command: string, name?: string): string {
  const file = config === defaultConfigFile(home) ? [] : ["--config", shellWord(config)];
  return [
    "codecall",
    ...file,
    command,
    ...(name === undefined ? [] : [name.startsWith("-") ? "--" : [], shellWord(name)].flat()),
  ].join(" ");
}

export function titleOf({ client, document, project }: Place): string {
  return `${client.name}${project === undefined ? "" : `, in the project ${project}`}: ${document.file}`;
}

export function describePlace(place: Place): string {
  const width = Math.max(0, ...place.servers.map(({ name }) => name.length));
  const row = ({ name, summary, stays }: FoundServer): string =>
    `${name.padEnd(width)}  ${stays ? `stays, since ${stays}` : summary}`;
  return section(titleOf(place), [
    ...place.servers.map(row),
    ...place.gateways.map(({ entry }) => `${entry.name} is the gateway`),
  ]);
}

export function describePlan({ configs, moves }: Plan): string {
  return [
    ...configs.map(({ file, before, changes }) =>
      section(
        `${before ? "Change" : "Create"} ${file}, which only you can read`,
        changes.map((change) => `+ ${change}`),
      ),
    ),
    ...moves.map(describeMove),
  ].join("\n\n");
}

function describeMove({ place, servers, gateway, edits }: Move): string {
  const { client, document, project } = place;
  const isShared = project !== undefined && gateway.path[0] !== "projects";
  return section(`Change ${document.file}, after making a backup`, [
    ...edits.map((edit) =>
      "drop" in edit ? `- ${spell(edit.drop)}` : `+ ${spell(edit.put)}: ${JSON.stringify(edit.value)}`,
    ),
    ...servers.flatMap(({ name, dropped }) =>
      dropped.length > 0 ? [`Note: the gateway has no use for these fields of ${name}: ${dropped.join(", ")}`] : [],
    ),
    ...servers.flatMap(({ read }) => read.draft.warnings.map((warning) => `Note: ${warning}`)),
    ...(isShared && gateway.isNew
      ? ["Note: the new entry has this machine's paths. If others share this file, do not commit it"]
      : []),
    ...(client.hidesSwitches && servers.length > 0
      ? [
          `Note: what you switched off in ${client.name}'s own window is not in this file. Leave such a server out, or give it disabled_tools`,
        ]
      : []),
    ...(/[/\\](_npx|dlx)[/\\]/.test(JSON.stringify(gateway.entry))
      ? ["Note: this copy of codecall is in a cache, which may be emptied. Install it, and run init again then"]
      : []),
  ]);
}

export function describeNextSteps({ configs, moves, logins }: Plan, home: string): string {
  const clients = new Set(moves.map(({ place }) => place.client.name));
  const files = new Set([...configs.map(({ file }) => file), ...moves.map(({ config }) => config)]);
  return section("Next", [
    ...logins.map(({ name, config }) => `If ${name} needs a login, run: ${commandOn(config, home, "login", name)}`),
    ...[...files].map((file) => `Check the servers: ${commandOn(file, home, "doctor")}`),
    `Restart ${new Intl.ListFormat("en").format(clients)}, and allow the new server if you are asked`,
    "To put everything back: codecall init --undo",
  ]);
}

export function describeReversals(reversals: readonly Reversal[]): string {
  return reversals
    .map(({ client = "The gateway", file, changes, failed }) =>
      section(`${client}: ${file}${failed ? " cannot be restored" : ""}`, changes),
    )
    .join("\n\n");
}
