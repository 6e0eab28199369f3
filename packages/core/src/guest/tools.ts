import type { ToolError } from "../model/failure.js";
import type { GuestRuntime } from "./runtime.js";

interface CallOptions {
  readonly throwOnError?: boolean;
  readonly raw?: boolean;
}

/** What follows `!` in the reply to a failed call. */
export interface FailureReply {
  readonly failure: number;
  readonly error: ToolError;
}

/** `callTool`, `getTool` and the namespaces. */
export function toolGlobals(runtime: GuestRuntime): void {
  const { parse, stringify } = JSON;
  const { assign, create, defineProperty } = Object;
  const [PromiseClass, ErrorClass, TypeErrorClass] = [Promise, Error, TypeError];
  const remember = WeakMap.prototype.set.bind(runtime.failures);

  const encode = (name: string, given: unknown): string => {
    const { looseInput, values } = runtime.data;
    let input = looseInput ? (given ?? {}) : given;
    try {
      if (looseInput && typeof input === "string") input = parse(input);
    } catch {
      // It is refused just below, as the string that it is.
    }
    const notObject = "Tool arguments must be an object";
    if (typeof input !== "object" || input === null) throw new TypeErrorClass(notObject);
    let encoded: ReturnType<GuestRuntime["serialize"]>;
    try {
      encoded =
        values.rules === "sanitized"
          ? { json: stringify(input) }
          : runtime.serializeInput(input, values.rules === "plain" ? "converted" : values.rules);
    } catch {
      throw new TypeErrorClass("Tool arguments must be JSON-serializable");
    }
    if (encoded.problem) {
      const found = encoded.problem === "depth" ? "too many levels" : encoded.problem;
      throw new TypeErrorClass(`Tool arguments must be JSON-serializable: found ${found} at input${encoded.path}`);
    }
    if (encoded.json?.[0] !== "{") throw new TypeErrorClass(notObject);
    const { nulled } = encoded;
    if (nulled) runtime.bridge.notice("nulled", `${nulled.what} at input${nulled.path} for "${name}"`);
    return encoded.json;
  };

  const toThrow = ({ failure, error }: FailureReply, line: number): object => {
    const thrown = runtime.data.realErrors
      ? assign(new ErrorClass(error.message), { name: "ToolError" }, error)
      : { name: "ToolError", message: error.message };
    remember(thrown, [failure, line]);
    return thrown;
  };

  const lineOf = (site: Error | undefined): number => +(/\bscript:(\d+)/.exec(site?.stack ?? "")?.[1] ?? 0);
  let calls = 0;

  const callTool = (name: unknown, input?: unknown, options?: CallOptions): Promise<unknown> =>
    new PromiseClass((resolve, reject) => {
      if (typeof name !== "string") throw new TypeErrorClass("callTool() requires the tool's name as a string");
      if (runtime.data.looseInput && typeof input === "string" && /^[\w.:-]+$/.test(input) && options !== undefined)
        throw new TypeErrorClass(`callTool() takes one name, as in callTool("${name}.${input}", input)`);
      const { lines } = runtime.data;
      const [site, json] = [lines && new ErrorClass(), encode(name, input)];
      const mayStop = lines && (++calls > (lines.afterCalls ?? Infinity) || json.length > lines.afterChars);
      const line = mayStop ? lineOf(site) : "";
      const wraps = options?.throwOnError === false;
      runtime.ask(options?.raw ? "call-raw" : "call", `${line}\n${stringify(name)}\n${json}`, (reply) => {
        if (reply[0] === "!") {
          const failed: FailureReply = parse(reply.slice(1));
          return wraps
            ? resolve({ success: false, error: { name: "ToolError", ...failed.error } })
            : reject(toThrow(failed, lineOf(site)));
        }
        try {
          const data: unknown = reply === "" ? undefined : reply === "?" ? runtime.unreadable() : parse(reply);
          resolve(wraps ? { success: true, data } : data);
        } catch (error) {
          reject(error);
        }
      });
    });

  runtime.define("callTool", callTool);
  const describe = (name: string): string => {
    const { unblocked } = runtime.data;
    if (!unblocked) return runtime.bridge.requestSync("describe", name);
    runtime.bridge.notice("described", "");
    return unblocked.tools.find(([names]) => names.includes(name))?.[1] ?? "";
  };
  runtime.define("getTool", (name: unknown): unknown => {
    const reply = describe(typeof name === "string" ? name.slice(0, 1000) : "");
    return reply === "" ? undefined : parse(reply);
  });
  runtime.onStart(() => {
    for (const [namespace, methods] of runtime.data.namespaces) {
      const object: Record<string, unknown> = create(null);
      for (const [method, tool, hidden] of methods) {
        const value = (input?: unknown, options?: CallOptions): unknown => callTool(tool, input ?? {}, options);
        defineProperty(object, method, { value, enumerable: !hidden, writable: true, configurable: true });
      }
      runtime.define(namespace, object);
    }
  });
}
