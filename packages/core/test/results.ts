// A source whose tools answer with whatever MCP result a test gives them.
export const text = (value) => ({ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) });
export const image = { type: "image", data: "aGk=", mimeType: "image/png" };

export function answering() {
  const state: any = { result: undefined, received: [] };
  const tool = (name, readOnlyHint, inputSchema = {}) => ({
    name,
    appId: "s",
    inputSchema: { type: "object", ...inputSchema },
    annotations: { readOnlyHint },
  });
  const tools = [tool("s.read", true), tool("s.write", false), tool("s.say-hello", true), tool("s.hang", true)];
  const source = {
    tools: () => tools,
    async call({ name }, input, { signal }) {
      state.received.push([name, input]);
      if (name === "s.hang") await new Promise((resolve) => signal.addEventListener("abort", resolve));
      const { result } = state;
      if (name === "s.say-hello") return { kind: "value", value: "hello" };
      return result.isError
        ? { kind: "failure", effect: "none", message: result.content[0].text, code: result.code, result }
        : { kind: "result", result };
    },
  };
  const answer = (result) =>
    Object.assign(state, { result: Array.isArray(result) ? { content: result } : result, received: [] });
  return { source, state, answer };
}
