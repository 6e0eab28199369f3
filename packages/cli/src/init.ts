import { ConfigError } from "#gateway";
import {
  CLIENTS,
  applyPlan,
  configFileOf,
  importedNames,
  keepWhatWouldSuffer,
  machineOf,
  planImport,
  survey,
  undoInit,
} from "#gateway/setup";
import type { FoundServer, Place } from "#gateway/setup";
import { terminalFor } from "./confirm.js";
import { EXIT } from "./exit.js";
import type { CommonFlags } from "./flags.js";
import { agrees, chooseServers } from "./init-questions.js";
import { describeNextSteps, describePlace, describePlan, describeReversals } from "./init-text.js";
import { print, printable } from "./output.js";

interface Flags extends CommonFlags {
  readonly client?: string[];
  readonly server?: string[];
  readonly scope?: "user" | "project";
  readonly dryRun?: boolean;
  readonly yes?: boolean;
  readonly undo?: boolean;
}

export async function initCommand(flags: Flags): Promise<void> {
  const ids = CLIENTS.map(({ id }) => id);
  const unknown = flags.client?.find((id) => !ids.includes(id));
  if (unknown !== undefined) throw new ConfigError(`No client is called ${unknown}. There are: ${ids.join(", ")}`);
  const asks = !flags.yes && !flags.dryRun;
  const terminal = asks ? terminalFor("text") : undefined;
  if (asks && !terminal)
    throw new ConfigError("There is no terminal to ask on. Add --dry-run to see the change, or --yes to make it");
  // The change is shown where the question is.
  const say = (text: string): void => (terminal ? void terminal.write(`${printable(text)}\n`) : print(text));
  const mayWrite = async (question: string): Promise<boolean> => {
    if (!flags.dryRun && (!terminal || (await agrees(question, terminal)))) return true;
    stop(say, flags.dryRun ? EXIT.ok : EXIT.failed);
    return false;
  };
  await (flags.undo ? undo : importServers)(flags, { say, mayWrite, terminal });
}

interface Dialogue {
  readonly terminal: NodeJS.WriteStream | undefined;
  say(text: string): void;
  mayWrite(question: string): Promise<boolean>;
}

function stop(say: Dialogue["say"], code: number, why: string = ""): void {
  say(`${why}Nothing was changed.`);
  process.exitCode ||= code;
}

async function importServers(flags: Flags, { say, mayWrite, terminal }: Dialogue): Promise<void> {
  const machine = machineOf({});
  const config = configFileOf(flags.config, machine.home);
  const found = survey(machine);
  const isAsked = ({ id }: Place["client"]): boolean => flags.client?.includes(id) ?? true;
  const isWanted = ({ client, project }: Place): boolean =>
    isAsked(client) && flags.scope !== (project === undefined ? "project" : "user");
  keepWhatWouldSuffer(found.places, isWanted, config, machine);
  const places = found.places.filter(isWanted);
  for (const place of places) say(`${describePlace(place)}\n`);
  for (const { client, message } of found.problems.filter((problem) => isAsked(problem.client))) {
    say(`${client.name} is left out: ${message}\n`);
    process.exitCode = EXIT.failed;
  }
  if (places.length === 0)
    return stop(
      say,
      EXIT.failed,
      "No client with MCP servers was found. Add a server with: codecall add NAME -- COMMAND\n",
    );

  const offered = offeredIn(places, flags.server, importedNames(places, config, machine));
  const chosen =
    terminal && !flags.server && offered.length > 0 ? await chooseServers(places, offered, terminal) : offered;
  if (chosen.length === 0 && offered.length > 0) return stop(say, EXIT.failed);
  const plan = planImport(places, new Set(chosen), config, machine);
  if (plan.moves.length === 0) {
    const isSetUp = places.some(({ gateways }) => gateways.length > 0);
    return stop(
      say,
      isSetUp ? EXIT.ok : EXIT.failed,
      isSetUp ? "The gateway is set up, and there is no other server to import. " : "No server can be imported. ",
    );
  }
  say(`${describePlan(plan)}\n`);
  if (!(await mayWrite("Make these changes?"))) return;
  applyPlan(plan, machine.home, (file, backup) => say(`Wrote ${file}${backup ? `. Its backup is ${backup}` : ""}`));
  say(`\n${describeNextSteps(plan, machine.home)}`);
}

function offeredIn(
  places: readonly Place[],
  wanted: readonly string[] | undefined,
  imported: readonly string[],
): FoundServer[] {
  const servers = places.flatMap((place) => place.servers);
  for (const name of wanted ?? []) {
    const named = servers.filter((server) => server.name === name);
    if (named.length === 0 && !imported.includes(name)) throw new ConfigError(`No client has a server called ${name}`);
    if (named.length > 0 && named.every(({ stays }) => stays)) process.exitCode = EXIT.failed;
  }
  return servers.filter(({ name, stays }) => !stays && (wanted?.includes(name) ?? true));
}

async function undo(flags: Flags, { say, mayWrite, terminal }: Dialogue): Promise<void> {
  const { home } = machineOf({});
  const planned = undoInit(home, flags.client, false);
  if (planned.length === 0) return say("There is nothing to undo.");
  if (terminal || flags.dryRun) say(`${describeReversals(planned)}\n`);
  if (!(await mayWrite("Undo these changes?"))) return;
  const done = undoInit(home, flags.client, true);
  say(`${describeReversals(done)}\n`);
  if (done.some(({ failed }) => failed)) process.exitCode = EXIT.failed;
  const clients = new Set(done.flatMap(({ client, failed }) => (client && !failed ? [client] : [])));
  if (clients.size > 0) say(`Restart ${new Intl.ListFormat("en").format(clients)}.`);
}
