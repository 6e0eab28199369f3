// The functions in this folder run inside the realm. Each is sent as its own source text, so it may use its
// parameters and the language's built-ins, and nothing else: imports here are for types only.
// The server trusts none of it. A script that tampers with built-ins can spoil its own result, and no more.
import type { Bridge, Guest } from "#sandbox";
import type { ValueRules } from "../model/profile.js";
import type { Serialize, ValueLimits } from "./serialize.js";

/** What the server tells the realm about one script. */
export interface StartData {
  readonly values: ValueLimits;
  /**
   * Set when failures are to have a line. Reading one off a stack is slow, so a call sends its own only if a limit may
   * stop the script there: past this many calls, or this many characters of input.
   */
  readonly lines?: { readonly afterCalls: number | null; readonly afterChars: number };
  /** Whether a failed call throws an `Error` with a code, or an object with a name and a message alone. */
  readonly realErrors: boolean;
  /** Whether a call's input may be left out, or be JSON text. */
  readonly looseInput: boolean;
  readonly maxParallelItems: number | null;
  /** Each namespace that the script names, with its methods and their tools. */
  readonly namespaces: readonly (readonly [
    string,
    readonly (readonly [method: string, tool: string, hidden?: true])[],
  ])[];
  /** For `Math.random`, so that the script behaves the same way when it runs again. */
  readonly seed: readonly number[];
  /** Set for a run with a journal, whose clock starts there and moves only when a reply arrives. */
  readonly startedAt?: number;
  /** Otherwise, what the script read on the real clock before it was parked. */
  readonly readings?: Readonly<Record<number, Readonly<Record<number, number>>>>;
  /** Set when the caller can keep values. */
  readonly kept?: { readonly maxKeyLength: number };
  /** Globals of the realm that this script is not to have. */
  readonly withheld: readonly string[];
  /** Set where the realm cannot block on the server. */
  readonly unblocked?: {
    /** Each usable tool's names, and what `getTool` gives for them. */
    readonly tools: readonly (readonly [names: readonly string[], json: string])[];
    /** What `load` gives for the keys that the script writes out. */
    readonly values: readonly (readonly [key: string, json: string])[];
  };
  readonly input?: unknown;
}

/** How a script ended, as the text of the sandbox's outcome. */
export type GuestEnd =
  | { readonly kind: "returned"; readonly value?: unknown; readonly nulled?: string }
  | { readonly kind: "unserializable"; readonly problem: string; readonly path: string }
  | { readonly kind: "tool"; readonly failure: number; readonly line: number }
  | { readonly kind: "threw"; readonly name?: string; readonly message: string; readonly stack?: string }
  | { readonly kind: "stopped"; readonly message: string };

/** What the parts of a realm share. */
export interface GuestRuntime {
  readonly bridge: Bridge;
  readonly serialize: Serialize;
  /** For a tool's arguments, whose size and depth the server judges. */
  serializeInput(input: unknown, rules: ValueRules): ReturnType<Serialize>;
  /** Set just before the script starts. */
  data: StartData;
  /** When the last reply was given. */
  now: number;
  /** How many replies have been given. */
  replies: number;
  /** Errors that stand for a failed call, with the number under which the server remembers it, and the call's line. */
  readonly failures: WeakMap<object, readonly [failure: number, line: number]>;
  define(name: string, value: unknown): void;
  onStart(listener: () => void): void;
  /** A request that the server answers in its turn, with the time. */
  ask(op: string, payload: string, onReply: (text: string) => void): void;
  askSync(op: string, payload: string): string;
  /** Ends the script as if it had thrown `error`. */
  fail(error: unknown): never;
  /** Notes where a value that is no `Error` is being thrown. */
  trace(value: unknown): void;
  /** Stands for the result of a call that a rehearsal or a plan did not make. Looking into it ends the attempt. */
  unreadable(): object;
  /** For work that decides no call, such as logging. To it, each of those is an empty object. */
  unwatched<Value>(work: () => Value): Value;
  /** Ends the script over a limit. */
  stop(message: string): never;
}

/** Adds globals to a realm. */
export type GuestPart = (runtime: GuestRuntime) => void;

export function createGuest(bridge: Bridge, serialize: Serialize, parts: readonly GuestPart[]): Guest {
  const { parse, stringify } = JSON;
  const { defineProperty, getPrototypeOf, prototype: plainPrototype } = Object;
  const { isFinite } = Number;
  const { deleteProperty } = Reflect;
  const realm = globalThis;
  const failures = new WeakMap<object, readonly [number, number]>();
  const failureOf = WeakMap.prototype.get.bind(failures) as (error: unknown) => [number, number] | undefined;
  const listeners: (() => void)[] = [];
  const [ErrorClass, ProxyClass] = [Error, Proxy];
  let traced: { value: unknown; stack: unknown } | undefined;
  const text = (value: unknown, length: number): string => stringify(`${value as string}`.slice(0, length));

  let watched = true;
  let unreported = 0;
  const timed = (reply: string): string => {
    const end = reply.indexOf("\n");
    // The server holds back further calls while too many results are unread.
    if ((unreported += reply.length - end - 1) >= 2 ** 20) {
      bridge.notice("read", `${unreported}`);
      unreported = 0;
    }
    runtime.replies++;
    const at = +reply.slice(0, end);
    // A realm that waits by itself may be ahead of a reply that was already on its way.
    if (at > runtime.now) runtime.now = at;
    return reply.slice(end + 1);
  };

  const threw = (error: unknown): string => {
    const failure = failureOf(error);
    if (failure !== undefined) return `{"kind":"tool","failure":${failure[0]},"line":${failure[1]}}`;
    try {
      const { name, message, stack: own } = (error ?? {}) as Record<string, unknown>;
      const stack = traced && traced.value === error ? traced.stack : own;
      const shown =
        typeof message === "string" ? message : typeof error === "object" ? stringify(error) : String(error);
      const named = typeof name === "string" && typeof message === "string" ? `,"name":${text(name, 100)}` : "";
      const frames = typeof stack === "string" ? `,"stack":${stringify(stack.slice(-8000))}` : "";
      return `{"kind":"threw","message":${text(shown, 8000)}${named}${frames}}`;
    } catch {
      return '{"kind":"threw","message":"The script threw a value that cannot be read"}';
    }
  };

  /** Most inputs are a few plain fields, which every rule writes as JSON does. A fresh realm runs our own code slowly. */
  const isFlat = (input: unknown): boolean => {
    if (getPrototypeOf(input) !== plainPrototype) return false;
    for (const key in input as object) {
      const value = (input as Record<string, unknown>)[key];
      if (typeof value !== "string" && typeof value !== "boolean" && !isFinite(value)) return false;
    }
    return true;
  };

  const runtime: GuestRuntime = {
    bridge,
    serialize,
    serializeInput: (input, rules) =>
      isFlat(input)
        ? { json: stringify(input) }
        : serialize(input, { rules, maxDepth: 200, maxProperties: null, maxChars: 2 ** 28, refusesCycles: true }),
    data: undefined as never,
    now: 0,
    replies: 0,
    failures,
    define: (name, value) => void defineProperty(realm, name, { value, writable: true, configurable: true }),
    onStart: (listener) => void listeners.push(listener),
    ask: (op, payload, onReply) => bridge.request(op, payload, (reply) => onReply(timed(reply))),
    askSync: (op, payload) => timed(bridge.requestSync(op, payload)),
    fail: (error) => bridge.finish(threw(error)),
    trace(value) {
      if (!(value instanceof ErrorClass) && traced?.value !== value) traced = { value, stack: new ErrorClass().stack };
    },
    unreadable() {
      const peek = <Value>(harmless: Value): Value => {
        if (!watched) return harmless;
        bridge.notice("peeked", /\bscript:(\d+)/.exec(new ErrorClass().stack ?? "")?.[1] ?? "");
        return runtime.stop("The rehearsal is over");
      };
      return new ProxyClass(
        {},
        {
          // A promise looks for `then` on whatever it resolves to.
          get: (_, key) => (key === "then" ? undefined : peek(undefined)),
          has: () => peek(false),
          ownKeys: () => peek([]),
          getOwnPropertyDescriptor: () => peek(undefined),
          getPrototypeOf: () => peek(plainPrototype),
        },
      );
    },
    unwatched(work) {
      const before = watched;
      watched = false;
      try {
        return work();
      } finally {
        watched = before;
      }
    },
    stop: (message) => bridge.finish(`{"kind":"stopped","message":${text(message, 1000)}}`),
  };
  for (const part of parts) part(runtime);

  return {
    start(data) {
      runtime.data = parse(data);
      for (const name of runtime.data.withheld) deleteProperty(realm, name);
      for (const listener of listeners) listener();
    },
    returned(value) {
      try {
        const { json, problem, path, nulled } = runtime.unwatched(() => serialize(value, runtime.data.values));
        if (problem) return `{"kind":"unserializable","problem":${text(problem, 100)},"path":${text(path, 300)}}`;
        const note = nulled ? `,"nulled":${text(`${nulled.what} at result${nulled.path}`, 300)}` : "";
        return json === undefined ? '{"kind":"returned"}' : `{"kind":"returned","value":${json}${note}}`;
      } catch (error) {
        return threw(error);
      }
    },
    threw,
  };
}
