// What a model did, in bench/jobs/recorded/<mode>/<job>.json. An exchange is `{ tool, args, status, text }`.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { holdsWhole, partsIn } from "./values.mjs";

export const MODES = ["codecall", "direct"];
const KEPT_REPLY_CHARS = { ok: 600, failed: 2000 };

/** What a reply may name that is different in each replay, and that a later call may use. */
const ID_PATTERNS = {
  run: /\brun_[0-9a-f]{32}\b/g,
  key: /\b(?!run_)[a-z]+[_:-][0-9a-f]{8,}\b/g,
  uuid: /\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b/g,
  commit: /\b[0-9a-f]{40}\b/g,
  fileTime: /\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z/g,
};
export const idsIn = (text, kind) => [...new Set(text.match(ID_PATTERNS[kind]))];

export function recordingPath(mode, name) {
  return join(process.env.JOBS_RECORDED ?? join(import.meta.dirname, "recorded"), mode, `${name}.json`);
}

export function readRecording(mode, name) {
  const path = recordingPath(mode, name);
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

/** Whether a call does the job's work. Searching and describing only prepare it. */
export const isWork = (mode, { tool }) => mode === "direct" || !/^codecall.(search|describe)/.test(tool);

export const callText = ({ tool, args }) => JSON.stringify({ name: tool, arguments: args });

/** Where the model could have read its answer. */
export function evidenceFor(answer, mode, exchanges) {
  const work = exchanges.filter((exchange) => isWork(mode, exchange));
  const last = mode === "codecall" ? (work.at(-1)?.text ?? "") : "";
  return {
    wholeInLastResult: holdsWhole(last, answer),
    partsInLastResult: partsIn(last, answer),
    partsInAnyResult: partsIn(work.map(({ text }) => text).join("\n"), answer),
  };
}

/** Without an `ending`, it records a job that is not answered, which counts as wrong. */
export function writeRecording({ mode, name, conversation, turns, ending }) {
  const exchanges = turns.flat();
  function recordCall(exchange) {
    const { tool, args, status, text } = exchange;
    const later = JSON.stringify(exchanges.slice(exchanges.indexOf(exchange) + 1).map((next) => next.args));
    const ids = Object.keys(ID_PATTERNS)
      .flatMap((kind) => idsIn(text, kind).map((value, index) => ({ kind, index, value })))
      .filter(({ kind, value }) => later.includes(kind === "commit" ? value.slice(0, 7) : value));
    return {
      tool,
      args,
      status,
      replyTokens: conversation.tokens(text),
      reply: text.length <= KEPT_REPLY_CHARS[status] ? text : undefined,
      ids: ids.length > 0 ? ids : undefined,
    };
  }
  const recording = {
    label: "model-written",
    job: name,
    mode,
    task: conversation.task,
    listingTokens: conversation.tokens(conversation.listing),
    turns: turns.map((turn) => turn.map(recordCall)),
    ...(ending
      ? { ...ending, evidence: evidenceFor(ending.answer, mode, exchanges) }
      : { verdict: { right: false, unanswered: true } }),
  };
  const path = recordingPath(mode, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${conversation.hide(JSON.stringify(recording, null, 2))}\n`);
}
