import type { Command } from "commander";
import { integer } from "./flags.js";

const logins = (): Promise<typeof import("./login.js")> => import("./login.js");

const SERVER = "the server's name in the config";

export function addLoginCommands(program: Command): void {
  program
    .command("login")
    .description("log in to a server with OAuth")
    .argument("<server>", SERVER)
    .option("--no-browser", "only print the address to open")
    .option("--wait <seconds>", "how long to wait for you", integer(1, 86_400), 600)
    .action(async (name: string, _, command: Command) =>
      (await logins()).loginCommand(name, command.optsWithGlobals()),
    );
  program
    .command("logout")
    .description("forget a server's login, and revoke its tokens")
    .argument("<server>", SERVER)
    .action(async (name: string, _, command: Command) =>
      (await logins()).logoutCommand(name, command.optsWithGlobals()),
    );
}
