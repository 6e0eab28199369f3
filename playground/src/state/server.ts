// The life of the app's server, as the page sees it.
import { batch, signal } from "@preact/signals";
import { compileApp, type Compiled } from "../compile/compile-app.ts";
import { messageOf, type Problem } from "../problem.ts";
import {
  MAX_ACTIVITY,
  type Activity,
  type Answer,
  type Capabilities,
  type LogLine,
  type Question,
} from "../server/contract.ts";
import { ServerThread } from "../server/thread.ts";
import { draft } from "./draft.ts";

export type ServerState =
  /** Nothing runs until the visitor asks. */
  | { readonly phase: "held" }
  | { readonly phase: "starting"; readonly source: string }
  | { readonly phase: "ready"; readonly source: string; readonly thread: ServerThread }
  | { readonly phase: "failed"; readonly source: string; readonly message: string };

const NO_ACTIVITY: Activity = { events: [], logs: [] };

export const server = signal<ServerState>({ phase: "held" });
export const capabilities = signal<Capabilities | undefined>();
/** What the server has done since the last call began. */
export const activity = signal(NO_ACTIVITY);
/** The latest lines that this server has logged. */
export const serverLog = signal<readonly LogLine[]>([]);
export const question = signal<(Question & { answer(answer: Answer): void }) | undefined>();

let current: { readonly thread: ServerThread; readonly ready: Promise<ServerThread> } | undefined;
/** Whether this server has had a call. Until then, `activity` stays with the result that the page shows. */
let called = false;
let compiled: { readonly source: string; readonly result: Compiled } | undefined;

async function compile(source: string): Promise<Compiled> {
  if (compiled?.source === source) return compiled.result;
  const result = await compileApp(source);
  compiled = { source, result };
  return result;
}

export async function checkSource(source: string): Promise<readonly Problem[]> {
  const result = await compile(source);
  return "problems" in result ? result.problems : [];
}

export function clearActivity(): void {
  activity.value = NO_ACTIVITY;
}

export function beginActivity(): void {
  called = true;
  clearActivity();
}

export function dismissQuestion(): void {
  question.value?.answer({ action: "cancel" });
}

export function holdServer(): void {
  stop();
  server.value = { phase: "held" };
  clearActivity();
  capabilities.value = undefined;
}

/** Starts the draft's app afresh. A failure shows in `server`. */
export function restartServer(): void {
  stop();
  const { source } = draft.value;
  const fail = (message: string): void => {
    if (current?.thread !== thread) return;
    thread.stop(message);
    dismissQuestion();
    batch(() => {
      server.value = { phase: "failed", source, message };
      capabilities.value = undefined;
    });
  };
  const thread = new ServerThread({
    activity: record,
    capabilities: (given) => (capabilities.value = given),
    ask,
    crashed: fail,
  });
  const ready = start(thread, source);
  current = { thread, ready };
  server.value = { phase: "starting", source };
  ready.catch((error: unknown) => fail(messageOf(error)));
}

/** A server that runs the draft's app: the present one if it does, or else a new one. */
export function runningServer(): Promise<ServerThread> {
  const state = server.value;
  if (state.phase === "held" || state.phase === "failed" || state.source !== draft.value.source) restartServer();
  return current!.ready;
}

async function start(thread: ServerThread, source: string): Promise<ServerThread> {
  const result = await thread.use(() => compile(source));
  if ("problems" in result) {
    const lines = result.problems.map(({ line, message }) => `Line ${line}: ${message}`);
    throw new Error(`The app does not compile. ${lines.slice(0, 3).join(" ")}`);
  }
  await thread.start(result.code);
  server.value = { phase: "ready", source, thread };
  return thread;
}

function stop(): void {
  current?.thread.stop("The server was restarted.");
  current = undefined;
  called = false;
  dismissQuestion();
  serverLog.value = [];
}

function record({ events, logs }: Activity): void {
  if (logs.length > 0) serverLog.value = [...serverLog.value, ...logs].slice(-MAX_ACTIVITY);
  if (!called) return;
  const known = activity.value;
  // One more than is shown, which tells that some were left out.
  activity.value = {
    events: [...known.events, ...events].slice(0, MAX_ACTIVITY + 1),
    logs: [...known.logs, ...logs].slice(0, MAX_ACTIVITY + 1),
  };
}

let lastQuestion: Promise<unknown> = Promise.resolve();

/** A tool may put several questions at once. They are shown in turn. */
function ask(given: Question): Promise<Answer> {
  const asker = current;
  const show = (): Promise<Answer> =>
    new Promise((resolve) => {
      if (asker !== current) return resolve({ action: "cancel" });
      question.value = {
        ...given,
        answer(answer) {
          question.value = undefined;
          resolve(answer);
        },
      };
    });
  const answered = lastQuestion.then(show);
  lastQuestion = answered;
  return answered;
}
