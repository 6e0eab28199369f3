import type { ToolError } from "../gate/failure.js";
import type { Kit } from "./kit.js";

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
export function toolGlobals(kit: Kit): void {
  const { parse, stringify } = JSON;
  const { assign, create } = Object;
  const [PromiseClass, ErrorClass, TypeErrorClass] = [Promise, Error, TypeError];
  const remember = WeakMap.prototype.set.bind(kit.failures);

  const encode = (given: unknown): string => {
    const { looseInput, values } = kit.data;
    let input = looseInput ? (given ?? {}) : given;
    try {
      if (looseInput && typeof input === "string") input = parse(input);
    } catch {
      // It is refused just below, as the string that it is.
    }
    const notObject = "Tool arguments must be an object";
    if (typeof input !== "object" || input === null) throw new TypeErrorClass(notObject);
    let encoded: ReturnType<Kit["serialize"]>;
    try {
      encoded = values.rules === "sanitized" ? { json: stringify(input) } : kit.serializeInput(input, values.rules);
    } catch {
      throw new TypeErrorClass("Tool arguments must be JSON-serializable");
    }
    if (encoded.problem) {
      const found = encoded.problem === "depth" ? "too many levels" : encoded.problem;
      throw new TypeErrorClass(`Tool arguments must be JSON-serializable: found ${found} at input${encoded.path}`);
    }
    if (encoded.json?.[0] !== "{") throw new TypeErrorClass(notObject);
    return encoded.json;
  };

  const toThrow = ({ failure, error }: FailureReply): object => {
    const thrown = kit.data.realErrors
      ? assign(new ErrorClass(error.message), { name: "ToolError" }, error)
      : { name: "ToolError", message: error.message };
    remember(thrown, failure);
    return thrown;
  };

  const callingLine = (): string => /\bscript:(\d+)/.exec(new ErrorClass().stack ?? "")?.[1] ?? "";

  const callTool = (name: unknown, input?: unknown, options?: CallOptions): Promise<unknown> =>
    new PromiseClass((resolve, reject) => {
      if (typeof name !== "string") throw new TypeErrorClass("callTool() requires the tool's name as a string");
      const line = kit.data.tracksLines ? callingLine() : "";
      const wraps = options?.throwOnError === false;
      kit.ask(options?.raw ? "call-raw" : "call", `${line}\n${stringify(name)}\n${encode(input)}`, (reply) => {
        if (reply[0] === "!") {
          const failed: FailureReply = parse(reply.slice(1));
          return wraps
            ? resolve({ success: false, error: { name: "ToolError", ...failed.error } })
            : reject(toThrow(failed));
        }
        try {
          const data: unknown = reply === "" ? undefined : parse(reply);
          resolve(wraps ? { success: true, data } : data);
        } catch (error) {
          reject(error);
        }
      });
    });

  kit.define("callTool", callTool);
  const describe = (name: string): string => {
    const { unblocked } = kit.data;
    if (!unblocked) return kit.bridge.requestSync("describe", name);
    kit.bridge.notice("described", "");
    return unblocked.tools.find(([names]) => names.includes(name))?.[1] ?? "";
  };
  kit.define("getTool", (name: unknown): unknown => {
    const reply = describe(typeof name === "string" ? name.slice(0, 1000) : "");
    return reply === "" ? undefined : parse(reply);
  });
  kit.onStart(() => {
    for (const [namespace, methods] of kit.data.namespaces) {
      const object: Record<string, unknown> = create(null);
      for (const [method, tool] of methods) {
        object[method] = (input?: unknown, options?: CallOptions) => callTool(tool, input ?? {}, options);
      }
      kit.define(namespace, object);
    }
  });
}
