// The life of the app's server, as the page sees it.
import { batch, signal } from "@preact/signals";
import { compileApp, type Compiled } from "../compile/compile-app.ts";
import { messageOf, type Problem } from "../problem.ts";
import {
  MAX_ACTIVITY,
  type Activity,
  type Answer,
  type AppError,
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
  | { readonly phase: "failed"; readonly source: string; readonly error: AppError };

const NO_ACTIVITY: Activity = { request: 0, events: [], logs: [], errors: [] };
const MAX_APP_ERRORS = 20;

export const server = signal<ServerState>({ phase: "held" });
export const capabilities = signal<Capabilities | undefined>();
/** What the server has done since the last call began. */
export const activity = signal(NO_ACTIVITY);
/** The latest lines that this server has logged. */
export const serverLog = signal<readonly LogLine[]>([]);
/** What this server's tools have thrown, each error once. */
export const toolErrors = signal<readonly AppError[]>([]);
/** Changes whenever a server is put away, and its runs with it. */
export const serverNumber = signal(0);
export const question = signal<(Question & { answer(answer: Answer): void }) | undefined>();

let current: { readonly thread: ServerThread; readonly ready: Promise<ServerThread> } | undefined;
let requests = 0;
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

/** Gives the number of a new request, the only one whose activity is shown from now on. */
export function beginActivity(): number {
  activity.value = { ...NO_ACTIVITY, request: ++requests };
  return requests;
}

export function dismissQuestion(): void {
  question.value?.answer({ action: "cancel" });
}

export function holdServer(): void {
  stop();
  server.value = { phase: "held" };
}

/** Starts the draft's app afresh. A failure shows in `server`. */
export function restartServer(): void {
  stop();
  const { source } = draft.value;
  const fail = (error: AppError): void => {
    if (current?.thread !== thread || server.value.phase === "failed") return;
    thread.stop(error.message);
    dismissQuestion();
    batch(() => {
      server.value = { phase: "failed", source, error };
      capabilities.value = undefined;
    });
  };
  const thread = new ServerThread({
    activity: record,
    capabilities: (given) => (capabilities.value = given),
    ask,
    crashed: fail,
  });
  const ready = start(thread, source, fail);
  current = { thread, ready };
  server.value = { phase: "starting", source };
  ready.catch((error: unknown) => fail({ message: messageOf(error) }));
}

/** A server that runs the draft's app: the present one if it does, or else a new one. */
export function runningServer(): Promise<ServerThread> {
  const state = server.value;
  if (state.phase === "held" || state.phase === "failed" || state.source !== draft.value.source) restartServer();
  return current!.ready;
}

async function start(thread: ServerThread, source: string, fail: (error: AppError) => void): Promise<ServerThread> {
  const result = await thread.use(() => compile(source));
  const error = "problems" in result ? compileError(result.problems) : await thread.start(result);
  if (error) {
    fail(error);
    throw new Error(error.message);
  }
  server.value = { phase: "ready", source, thread };
  return thread;
}

function compileError([first, ...rest]: readonly Problem[]): AppError {
  const more = rest.length > 0 ? ` (and ${rest.length} more)` : "";
  return { message: `${first?.message}${more}`, place: first };
}

function stop(): void {
  current?.thread.stop("The server was restarted.");
  current = undefined;
  dismissQuestion();
  batch(() => {
    serverNumber.value++;
    serverLog.value = [];
    toolErrors.value = [];
    activity.value = NO_ACTIVITY;
    capabilities.value = undefined;
  });
}

function record({ request, events, logs, errors }: Activity): void {
  if (logs.length > 0) serverLog.value = [...serverLog.value, ...logs].slice(-MAX_ACTIVITY);
  if (errors.length > 0) toolErrors.value = distinct([...toolErrors.value, ...errors]).slice(-MAX_APP_ERRORS);
  const known = activity.value;
  if (request === 0 || request !== known.request) return;
  // One more than is shown, which tells that some were left out.
  activity.value = {
    request,
    events: [...known.events, ...events].slice(0, MAX_ACTIVITY + 1),
    logs: [...known.logs, ...logs].slice(0, MAX_ACTIVITY + 1),
    errors: distinct([...known.errors, ...errors]).slice(0, MAX_APP_ERRORS),
  };
}

function distinct(errors: readonly AppError[]): AppError[] {
  const keyOf = ({ place, message }: AppError): string => `${place?.line} ${message}`;
  return errors.filter((error, at) => errors.findIndex((other) => keyOf(other) === keyOf(error)) === at);
}

let lastQuestion: Promise<unknown> = Promise.resolve();

/** A tool may put several questions at once. They are shown in turn. */
function ask(given: Question): Promise<Answer> {
  const { request } = activity.value;
  const show = (): Promise<Answer> =>
    new Promise((resolve) => {
      if (request !== activity.value.request) return resolve({ action: "cancel" });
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
