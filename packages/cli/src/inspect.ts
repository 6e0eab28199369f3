import { ConfigError, checkUp, declareTools, loadConfig, type Checkup } from "#gateway";
import { InvalidInputError } from "codecall/host";
import { EXIT } from "./exit.js";
import type { CommonFlags } from "./flags.js";
import { withLocalGateway } from "./local.js";
import { indent, print, printAs, type Format } from "./output.js";
import { describeRules } from "./rules-text.js";

type Flags = CommonFlags & { readonly output: Format };

interface SearchAnswer {
  readonly tools: readonly { name: string; description: string; signature?: string; relevanceScore: number }[];
  readonly warnings: readonly { type: string; message: string }[];
}

const NEEDS_ATTENTION = new Set(["down", "needs-login", "misconfigured"]);

export async function doctorCommand(flags: Flags): Promise<void> {
  const config = loadConfig(flags.config);
  const checkup = await withLocalGateway(config, flags.logLevel ?? "off", ({ gateway, host }) =>
    checkUp(gateway, host),
  );
  await printAs(flags.output, checkup, describeCheckup);
  const states = checkup.servers.map(({ state }) => state);
  const ailing = !states.includes("ready") || states.some((state) => NEEDS_ATTENTION.has(state));
  process.exitCode = ailing || checkup.lostProtections.length > 0 ? EXIT.failed : EXIT.ok;
}

export async function searchCommand(words: string[], flags: Flags & { top?: number }): Promise<void> {
  const answer = await withLocalGateway(
    loadConfig(flags.config),
    flags.logLevel ?? "error",
    async ({ gateway, host }) => {
      await gateway.upstreams.connect();
      const result = await host
        .callTool("codecall:search", { queries: [words.join(" ")], topK: flags.top })
        .catch((error: unknown) => {
          throw error instanceof InvalidInputError ? new ConfigError("A query has 2 to 256 characters") : error;
        });
      // The tool's own answer.
      return result.structuredContent as SearchAnswer;
    },
  );
  await printAs(flags.output, answer, ({ tools, warnings }) => {
    const hits = tools.map(({ name, description, signature, relevanceScore }) => {
      const lines = [description.replace(/\s+/g, " "), signature].filter(Boolean).join("\n");
      return `${name}  (${relevanceScore.toFixed(2)})\n${indent(lines, 2)}`;
    });
    return [...hits, ...warnings.filter(({ type }) => type !== "low_relevance").map(({ message }) => message)].join(
      "\n\n",
    );
  });
}

export async function typesCommand(names: string[], flags: CommonFlags): Promise<void> {
  const { text, unknown } = await withLocalGateway(loadConfig(flags.config), flags.logLevel ?? "warn", ({ gateway }) =>
    declareTools(gateway, names),
  );
  if (unknown.length > 0)
    throw new ConfigError(`No usable server or tool is named ${unknown.join(", ")}. A tool's name is <server>.<tool>`);
  print(text.trimEnd());
}

function describeCheckup({
  config,
  engine,
  preset,
  storage,
  servers,
  rules,
  tokens,
  listedTools,
  fieldsWithoutEffect,
  lostProtections,
  warnings,
}: Checkup): string {
  const width = Math.max(0, ...servers.map(({ name }) => name.length));
  const rows = servers.map(({ name, state, transport, tools, withheldTools, reason, fix, warnings }) => {
    const withheld = withheldTools > 0 ? `, ${withheldTools} more withheld by the config` : "";
    const summary =
      state === "ready" ? `${tools} ${tools === 1 ? "tool" : "tools"} over ${transport}${withheld}` : reason;
    const notes = [fix, ...warnings].filter((note) => note !== undefined).map((note) => `\n${indent(note, 2)}`);
    return `${name.padEnd(width)}  ${state.padEnd(13)}  ${summary}${notes.join("")}`;
  });
  const saved = tokens.direct - tokens.gateway;
  const verdict =
    saved > 0 ? `${saved} saved (${Math.round((100 * saved) / tokens.direct)}%)` : "none saved with so few tools";
  const section = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [`\n${title}\n${indent(lines.join("\n"), 2)}`] : [];
  return [
    `Config  ${config}`,
    `Engine  ${engine.name}, since ${engine.reason.split("\n", 1)[0]}`,
    `Preset  ${preset}`,
    `Runs    ${storage.runs}; history: ${storage.history === storage.runs ? "the same" : storage.history}`,
    `Listed  ${listedTools.join(", ")}`,
    `Tokens  about ${tokens.gateway} in each request, in place of ${tokens.direct}: ${verdict}`,
    ...section("Servers", rows),
    ...section("Rules", describeRules(rules)),
    ...section("Protections that are lost. Remove each setting to accept that", lostProtections),
    ...section("Warnings", warnings),
    ...section("Fields that have no effect", fieldsWithoutEffect),
  ].join("\n");
}
