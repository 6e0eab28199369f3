import { InvalidArgumentError, Option, type Command } from "commander";
import { outputOption } from "./flags.js";

const answering = (): Promise<typeof import("./approvals.js")> => import("./approvals.js");

const ID = "the run's id or its start, or the question's id";

export function addApprovalsCommands(program: Command): void {
  const approvals = program.command("approvals").description("answer the calls that wait for a person");
  const add = (name: string, description: string): Command =>
    approvals
      .command(name)
      .description(description)
      .option("--store <file>", "an app's own SQLite store, in place of the config's")
      .addOption(outputOption());
  add("list", "show what waits, oldest first").action(async (_, command: Command) =>
    (await answering()).listCommand(command.optsWithGlobals()),
  );
  add("show", "show the calls that one run waits with")
    .argument("<id>", ID)
    .action(async (id: string, _, command: Command) => (await answering()).showCommand(id, command.optsWithGlobals()));
  add("approve", "show a run's calls, and let it make them")
    .argument("<id>", ID)
    .option("--only <numbers>", "approve these calls, as in 1,3-5, and decline the rest", callRanges)
    .addOption(new Option("--allow-tool", "also allow the run's later calls of the same tools").conflicts("only"))
    .option("-y, --yes", "do not ask to confirm")
    .action(async (id: string, _, command: Command) =>
      (await answering()).answerCommand("approve", id, command.optsWithGlobals()),
    );
  add("decline", "show a run's calls, and refuse them")
    .argument("<id>", ID)
    .option("-y, --yes", "do not ask to confirm")
    .action(async (id: string, _, command: Command) =>
      (await answering()).answerCommand("decline", id, command.optsWithGlobals()),
    );
}

/** The first and last number of each range, from 1. The flag may be repeated. */
function callRanges(text: string, earlier: [number, number][] = []): [number, number][] {
  const ranges = text.split(",").map((part): [number, number] => {
    const [, first, last = first] = /^\s*(\d+)(?:-(\d+))?\s*$/.exec(part) ?? [];
    if (Number(first) >= 1 && Number(last) >= Number(first)) return [Number(first), Number(last)];
    throw new InvalidArgumentError("Expected the calls' numbers, which start at 1, as in 1,3-5.");
  });
  return [...earlier, ...ranges];
}
