import { createRequire } from "node:module";
import { Command, Option } from "commander";
import { startSandboxEarly } from "#sandbox/early";
import { addApprovalsCommands } from "./approvals-program.js";
import { integer, logLevel, names, outputOption } from "./flags.js";
import { addLoginCommands } from "./login-program.js";
import { addSetupCommands } from "./init-program.js";
import { STATUS_NAMES, statuses, time } from "./runs-flags.js";

// Loaded on demand, so that help and a mistyped flag do not wait for the whole gateway.
const serving = (): Promise<typeof import("./serve.js")> => import("./serve.js");
const inspecting = (): Promise<typeof import("./inspect.js")> => import("./inspect.js");
const running = (): Promise<typeof import("./code.js")> => import("./code.js");
const forgetting = (): Promise<typeof import("./forget.js")> => import("./forget.js");
const history = (): Promise<typeof import("./runs.js")> => import("./runs.js");

/** A run goes on as it was started. */
const NEW_RUN = "code file script language input inputFile timeout maxToolCalls allowedServers dryRun".split(" ");
const showing = (): Promise<typeof import("./console.js")> => import("./console.js");

const STANDALONE = "do not use a gateway that is running on the same config";

export function createProgram(): Command {
  const program = new Command("codecall")
    .description("Put MCP servers behind a few tools: search, describe, and one sandboxed script that calls the rest")
    .version(createRequire(import.meta.url)("codecall/package.json").version)
    .option("-c, --config <file>", "the config file (default: ~/.codecall/mcp_config.json)")
    .option("--log-level <level>", "trace, debug, info, warn, error or off", logLevel)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride()
    .addHelpText(
      "after",
      "\nExit codes: 0 success, 1 the script or a server failed, 2 invalid arguments or config, 3 waits for approval",
    );

  addSetupCommands(program);
  program
    .command("stdio")
    .description("serve one MCP client on stdin and stdout")
    .hook("preAction", startSandboxEarly)
    .action(async (_, command: Command) => (await serving()).stdioCommand(command.optsWithGlobals()));
  program
    .command("serve")
    .description("serve /mcp and /api/v1 over HTTP, behind an API key")
    .option("-l, --listen <address>", "host and port (default: the config's, else 127.0.0.1:8080)")
    .option("--console [address]", "also serve the console, on a port of its own (default: a free one on loopback)")
    .hook("preAction", startSandboxEarly)
    .action(async (_, command: Command) => (await serving()).serveCommand(command.optsWithGlobals()));
  program
    .command("console")
    .description("open a local page for approvals, runs, servers and tools")
    .option("-l, --listen <address>", "host and port (default: a free port on 127.0.0.1)")
    .option("--store <path>", "an app's own SQLite store, in place of the gateway's")
    .option("--no-open", "print the link, and open no browser")
    .option("--standalone", STANDALONE)
    .action(async (_, command: Command) => (await showing()).consoleCommand(command.optsWithGlobals()));
  program
    .command("doctor")
    .description("check the config and each server, and say what to fix")
    .hook("preAction", startSandboxEarly)
    .addOption(outputOption())
    .action(async (_, command: Command) => (await inspecting()).doctorCommand(command.optsWithGlobals()));
  program
    .command("search")
    .description("search the tools as a model would")
    .argument("<words...>", "what a tool should do")
    .option("--top <count>", "the most tools to show, 1-50", integer(1, 50))
    .hook("preAction", startSandboxEarly)
    .addOption(outputOption())
    .action(async (words: string[], _, command: Command) =>
      (await inspecting()).searchCommand(words, command.optsWithGlobals()),
    );
  program
    .command("forget-searches")
    .description("remove every query that search has learned from use")
    .action(async (_, command: Command) => (await forgetting()).forgetSearchesCommand(command.optsWithGlobals()));
  program
    .command("types")
    .description("print the tools' TypeScript declarations")
    .argument("[names...]", "servers or tools (default: all)")
    .hook("preAction", startSandboxEarly)
    .action(async (given: string[], _, command: Command) =>
      (await inspecting()).typesCommand(given, command.optsWithGlobals()),
    );

  const code = program.command("code").description("run scripts with code_execution");
  code
    .command("exec")
    .description("run a script, and print its result as JSON")
    .option("--code <source>", "the script itself")
    .option("--file <path>", "a file that holds it")
    .option("--script <name>", "the name of a stored script")
    .addOption(
      new Option("--language <name>", "default: by the file's extension, else javascript").choices([
        "javascript",
        "typescript",
      ]),
    )
    .addOption(new Option("--input <json>", "the script's input, a JSON object").conflicts("inputFile"))
    .option("--input-file <path>", "a file that holds the input")
    .option("--timeout <ms>", "1-600000 (default: the config's, else 120000)", integer(1, 600_000))
    .option("-l <level>", "the same as --log-level", logLevel)
    .option("--max-tool-calls <count>", "0 is no limit (default: the config's, else 0)", integer(0))
    .option("--allowed-servers <names>", "comma-separated (default: all)", names)
    .option("--dry-run", "print the plan of writes, and send none")
    .addOption(
      new Option("--resume <runId>", "go on with a run that paused for approval, or was cut off").conflicts(NEW_RUN),
    )
    .option("--standalone", STANDALONE)
    .hook("preAction", startSandboxEarly)
    .action(async (_, command: Command) => (await running()).execCommand(command.optsWithGlobals()));
  code
    .command("scripts")
    .description("the stored scripts, in scripts/ beside the config")
    .command("list")
    .description("list the stored scripts")
    .addOption(outputOption())
    .option("--standalone", STANDALONE)
    .action(async (_, command: Command) => (await running()).listScriptsCommand(command.optsWithGlobals()));

  const runs = program.command("runs").description("read the history of what ran");
  runs
    .command("list")
    .description("list runs, newest first")
    .option("--since <time>", "started then or later: 30m, 2h, 7d, 2026-03-14 or 2026-03-14T09:30Z", time("start"))
    .option("--until <time>", "started then or earlier", time("end"))
    .option("--status <names>", `comma-separated: ${STATUS_NAMES}`, statuses)
    .option("--tool <name>", "called this tool; * stands for any text")
    .option("--limit <count>", "the most runs to show", integer(1), 50)
    .addOption(outputOption())
    .action(async (_, command: Command) => (await history()).listRunsCommand(command.optsWithGlobals()));
  runs
    .command("show")
    .description("show a run's script, calls, approvals and outcome")
    .argument("<id>", "the run's id, or its start")
    .addOption(outputOption())
    .action(async (id: string, _, command: Command) => (await history()).showRunCommand(id, command.optsWithGlobals()));
  addApprovalsCommands(program);
  addLoginCommands(program);
  return program;
}
