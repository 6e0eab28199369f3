import { Option, type Command } from "commander";
import { names } from "./flags.js";

const initializing = (): Promise<typeof import("./init.js")> => import("./init.js");
const adding = (): Promise<typeof import("./add.js")> => import("./add.js");

const each = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function addSetupCommands(program: Command): void {
  program
    .command("init")
    .description("move your clients' MCP servers behind the gateway")
    .option("--client <ids>", "only these, comma-separated, such as claude-code,cursor", names)
    .addOption(new Option("--server <names>", "only these, comma-separated").argParser(names).conflicts("undo"))
    .addOption(
      new Option("--scope <scope>", "only your own servers, or only this folder's")
        .choices(["user", "project"])
        .conflicts("undo"),
    )
    .option("--dry-run", "show the change, and write nothing")
    .option("-y, --yes", "do not ask")
    .option("--undo", "put the servers back into their clients")
    .action(async (_, command: Command) => (await initializing()).initCommand(command.optsWithGlobals()));
  program
    .command("add")
    .description("add a server to the gateway's config")
    .usage("[options] <name> (<address> | -- <command> [args...])")
    .argument("<name>", "what to call it")
    .argument("<target...>", "its address, or after -- its command")
    .option("-e, --env <NAME=VALUE>", "a variable for a command; NAME alone passes the gateway's own on", each)
    .option("-H, --header <line>", "a header for an address, as 'Name: value'", each)
    .option("--openapi <document>", "the path or address of the OpenAPI document of the API at that address")
    .option("--cwd <folder>", "where a command starts")
    .addOption(
      new Option("--type <transport>", "default: stdio for a command, http for an address").choices([
        "stdio",
        "http",
        "sse",
      ]),
    )
    .showHelpAfterError("A server's own flags go after --, as in: codecall add files -- npx -y some-server")
    .action(async (name: string, target: string[], _, command: Command) =>
      (await adding()).addCommand(name, target, command.optsWithGlobals()),
    );
  program
    .command("remove")
    .description("remove servers from the gateway's config")
    .argument("<names...>", "their names in the config")
    .action(async (given: string[], _, command: Command) =>
      (await adding()).removeCommand(given, command.optsWithGlobals()),
    );
}
