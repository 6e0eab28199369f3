import type { GuestRuntime } from "./runtime.js";
import type { Serialized } from "./serialize.js";

type Fields = Record<string, unknown>;
/** The server adds `payload` where parsing the result's text would round an integer. */
type Slot = { ok: boolean; result?: Fields; payload?: unknown; error?: { code: string; message: string } };

/** `input`, `call_tool` and `call_tools`. A script is a function's body, so its own `var input` hides the global. */
export function codeExecutionGlobals(runtime: GuestRuntime): void {
  const { parse, stringify } = JSON;
  const { defineProperty, keys } = Object;
  const { isArray } = Array;
  const mcpFields = ["content", "structuredContent", "isError", "_meta"];

  const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null && !isArray(value);
  const invalid = (message: string): Slot => ({ ok: false, error: { code: "INVALID_ARGS", message } });

  /** The call as JSON, or what is wrong with it. */
  const encode = (server: unknown, tool: unknown, args: unknown): { json?: string; problem?: string } => {
    if (typeof server !== "string" || server === "") return { problem: "server must be a non-empty string" };
    if (typeof tool !== "string" || tool === "") return { problem: "tool must be a non-empty string" };
    const { json, problem, path, nulled } = isObject(args)
      ? runtime.serializeInput(args, "converted")
      : ({} as Serialized);
    if (problem) return { problem: `args must be JSON-serializable: found ${problem} at args${path}` };
    if (json?.[0] !== "{") return { problem: "args must be an object" };
    if (nulled) runtime.bridge.notice("nulled", `${nulled.what} at args${nulled.path} for "${server}.${tool}"`);
    return {
      json: `{"server":${stringify(server.slice(0, 500))},"tool":${stringify(tool.slice(0, 500))},"args":${json}}`,
    };
  };

  const payloadOf = ({ structuredContent, content }: Fields): unknown => {
    if (structuredContent !== undefined) return structuredContent;
    const text = (content as Fields[]).find((block) => block.type === "text")?.text;
    try {
      return typeof text === "string" && /^\s*\{/.test(text) ? parse(text) : undefined;
    } catch {
      return undefined; // Prose that begins with a brace has no fields.
    }
  };

  /** Lets a script read the payload's fields on the result itself, where they do not show when it is returned. */
  const expose = ({ payload: exact, ...slot }: Slot): Slot => {
    if (slot.ok && !slot.result) return { ok: true, result: runtime.unreadable() as Fields };
    const payload = exact ?? (slot.result && payloadOf(slot.result));
    if (!slot.result || !isObject(payload)) return slot;
    for (const key of keys(payload)) {
      if (mcpFields.includes(key) || Object.hasOwn(slot.result, key)) continue;
      defineProperty(slot.result, key, { value: payload[key], writable: true, configurable: true });
    }
    return slot;
  };

  const send = (op: string, calls: unknown[], maxParallel?: unknown): Slot[] => {
    const bound = maxParallel === undefined ? "" : `,"maxParallel":${stringify(maxParallel)}`;
    return (parse(runtime.askSync(op, `{"calls":[${calls.join(",")}]${bound}}`)) as Slot[]).map(expose);
  };

  runtime.onStart(() => runtime.define("input", runtime.data.input ?? {}));

  runtime.define("call_tool", (...given: unknown[]): Slot | undefined => {
    if (given.length < 3) return invalid("call_tool requires 3 arguments: serverName, toolName, args");
    const { json, problem } = encode(given[0], given[1], given[2]);
    return problem ? invalid(`call_tool: ${problem}`) : send("call_tool", [json])[0];
  });

  runtime.define("call_tools", (requests: unknown, options?: unknown): Slot | Slot[] => {
    if (!isArray(requests)) return invalid("call_tools: requests must be an array");
    if (requests.length > 100)
      return invalid(
        `call_tools: element 100: a batch holds at most 100 elements, and this one has ${requests.length}`,
      );
    if (options != null && !isObject(options)) return invalid("call_tools: options must be an object");
    const bound = options?.max_parallel ?? undefined;
    if (bound !== undefined && !(typeof bound === "number" && Number.isInteger(bound) && bound >= 1 && bound <= 32)) {
      return invalid("call_tools: max_parallel must be an integer between 1 and 32");
    }
    const calls: unknown[] = [];
    for (let index = 0; index < requests.length; index++) {
      const request: unknown = requests[index];
      const { json, problem } = isObject(request)
        ? encode(request.server, request.tool, request.args ?? {})
        : {
            json: undefined,
            problem: index in requests ? "must be an object with server and tool" : "is a hole in the array",
          };
      if (problem) return invalid(`call_tools: element ${index}: ${problem}`);
      calls.push(json);
    }
    return calls.length === 0 ? [] : send("call_tools", calls, bound);
  });
}
