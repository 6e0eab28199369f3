// An answer names the question that was shown, so it never counts for calls that the run has come to since.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { ConfigError, defaultConfigFile, loadConfig, openFileInbox, openInbox } from "#gateway";
import type { OpenInbox, OpenQuestion, InboxAnswer } from "#gateway";
import { describeQuestion, questionData } from "./approvals-text.js";
import { confirm, terminalFor } from "./confirm.js";
import { EXIT } from "./exit.js";
import type { CommonFlags } from "./flags.js";
import { print, printAs, type Format } from "./output.js";
import { counted, fitToWidth, nameOf } from "./terminal-text.js";

interface Flags extends CommonFlags {
  readonly output: Format;
  readonly store?: string;
}

interface AnswerFlags extends Flags {
  readonly yes?: boolean;
  readonly only?: readonly (readonly [first: number, last: number])[];
  readonly allowTool?: boolean;
}

const MAX_CANDIDATES = 5;

const NOT_RECORDED = {
  answered: "Somebody else answered first, so this answer does not count.",
  gone: "The question was withdrawn or has expired, so this answer does not count. The run may be asking a new one.",
  unconfirmed: "Nothing was changed. The question is still open.",
};

export function listCommand(flags: Flags): Promise<void> {
  return withInbox(flags, async (inbox) => {
    const found = await Promise.all((await inbox.list()).map(({ id }) => inbox.get(id)));
    const questions = found.filter((question) => question !== undefined);
    await printAs(flags.output, questions.map(questionData), () =>
      questions.length > 0
        ? fitToWidth(questions.map(describeQuestion).join("\n\n"), process.stdout.columns)
        : `Nothing waits for approval in ${inbox.place}`,
    );
  });
}

export function showCommand(id: string, flags: Flags): Promise<void> {
  return withInbox(flags, async (inbox) => {
    const question = await findQuestion(inbox, id);
    await printAs(flags.output, questionData(question), () =>
      fitToWidth(describeQuestion(question), process.stdout.columns),
    );
  });
}

export function answerCommand(action: "approve" | "decline", id: string, flags: AnswerFlags): Promise<void> {
  return withInbox(flags, async (inbox) => {
    const { output, yes } = flags;
    const question = await findQuestion(inbox, id);
    const verdict = action === "decline" ? action : approvalOf(question, flags);
    const terminal = yes ? undefined : terminalFor(output);
    if (!yes && !terminal) {
      throw new ConfigError(
        `There is no terminal to confirm on, so nothing was changed. Read the calls with "approvals show ${nameOf(question.id)}", and answer by that id with --yes. It names these calls, and a run may come to others`,
      );
    }
    const shown = `${describeQuestion(question)}\n`;
    if (terminal) terminal.write(`${fitToWidth(shown, terminal.columns)}\n`);
    else if (output === "text") print(fitToWidth(shown, process.stdout.columns));

    const [asking, done] = wordsFor(verdict, question);
    const confirmed = !terminal || (await confirm(asking, terminal));
    const outcome = confirmed ? await inbox.answer(question.id, verdict) : "unconfirmed";
    await printAs(output, { outcome, ...questionData(question) }, () =>
      outcome === "recorded" ? `${done} ${howToGoOn(question)}` : NOT_RECORDED[outcome],
    );
    process.exitCode = outcome === "recorded" ? EXIT.ok : EXIT.failed;
  });
}

function approvalOf({ calls }: OpenQuestion, { only, allowTool }: AnswerFlags): InboxAnswer {
  if (!only) return allowTool ? "allow-tool" : "allow";
  const beyond = only.find(([, last]) => last > calls.length);
  if (beyond) throw new ConfigError(`--only names call ${beyond[1]}, and the run has ${counted(calls.length, "call")}`);
  return [...calls.keys()].filter((index) => only.some(([first, last]) => index + 1 >= first && index < last));
}

function wordsFor(verdict: InboxAnswer, { calls }: OpenQuestion): [asking: string, done: string] {
  const all = counted(calls.length, "call");
  if (verdict === "decline") return [`Decline ${all}?`, `Declined ${all}.`];
  if (typeof verdict === "string") {
    const later = verdict === "allow-tool" ? ", and this run's later calls of the same tools" : "";
    return [`Approve ${all}${later}?`, `Approved ${all}${later}.`];
  }
  const rest = calls.length - verdict.length;
  return [
    `Approve ${verdict.length} of ${all}, and decline ${rest}?`,
    `Approved ${verdict.length} of ${all}, and declined ${rest}.`,
  ];
}

function howToGoOn({ runId, metaTool }: OpenQuestion): string {
  const byCommand = metaTool === "code_execution" ? `, or use "code exec --resume ${nameOf(runId)}"` : "";
  return `If the run has paused, tell the model to go on${byCommand}.`;
}

async function findQuestion(inbox: OpenInbox, given: string): Promise<OpenQuestion> {
  const prefix = given.startsWith("run_") ? given : `run_${given}`;
  const open = await inbox.list();
  // An empty variable in a shell script must not pick whatever is waiting.
  const matches = open.filter(({ id, runId }) => id === given || (prefix !== "run_" && runId.startsWith(prefix)));
  if (matches.length > 1) {
    const some = matches.slice(0, MAX_CANDIDATES).map(({ id, runId }) => `\n  ${nameOf(runId)}  ${nameOf(id)}`);
    throw new ConfigError(
      `${matches.length} questions match ${nameOf(given)}. Give more of the run's id, or the question's:${some.join("")}`,
    );
  }
  const question = matches[0] && (await inbox.get(matches[0].id));
  if (question) return question;
  throw new ConfigError(
    `Nothing waits for approval under ${nameOf(given)} in ${inbox.place}. It may have been answered, or have expired`,
  );
}

async function withInbox(flags: Flags, work: (inbox: OpenInbox) => Promise<void>): Promise<void> {
  const inbox = await inboxOf(flags);
  try {
    await work(inbox);
  } finally {
    await inbox.close();
  }
}

async function inboxOf({ store, config }: Flags): Promise<OpenInbox> {
  if (store !== undefined) {
    if (!existsSync(store)) throw new ConfigError(`There is no store at ${resolve(store)}`);
    return openFileInbox(resolve(store));
  }
  const usual = defaultConfigFile();
  const hasNoConfig = config === undefined && !existsSync(usual);
  return openInbox(hasNoConfig ? { dataDir: dirname(usual), redis: undefined } : loadConfig(config));
}
