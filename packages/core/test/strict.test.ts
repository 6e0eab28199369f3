import { compileValidator } from "#schema";
import { describe, expect, test } from "vitest";
import { shared } from "./harness.js";

describe.each(["full", "secure"])("tools({ strict: true }) under %s", (preset) => {
  const engine = shared({ vm: { preset }, tools: { echo: { execute: (input) => input } } });
  const toolsOf = async () => (await engine()).codeCall.tools({ strict: true });

  /** Sends what a model in that mode does: every field, and null for those that it has no use for. */
  async function call(name, given) {
    const { inputSchema, execute } = (await toolsOf()).find((tool) => tool.name === `codecall_${name}`);
    const input = { ...Object.fromEntries(inputSchema.required.map((field) => [field, null])), ...given };
    expect(compileValidator(inputSchema, "input")(input)).toBeUndefined();
    return execute(input);
  }

  test("every field is required, and the one object is closed", async () => {
    for (const { inputSchema } of await toolsOf()) {
      const { properties } = inputSchema;
      expect(inputSchema).toEqual({
        type: "object",
        properties,
        required: Object.keys(properties),
        additionalProperties: false,
      });
      expect(JSON.stringify(properties)).not.toMatch(/"(object|default|oneOf|allOf|minLength|maxLength)"/);
    }
  });

  test("null stands for a field that is left out", async () => {
    expect((await call("search", { queries: ["echo"] })).tools).toMatchObject([{ name: "echo" }]);
    expect((await call("describe", { toolNames: ["echo"] })).tools).toMatchObject([{ name: "echo" }]);
    expect(await call("execute", { script: "const answer = 6 * 7; return answer;" })).toEqual({
      status: "ok",
      result: 42,
    });
  });

  test("invoke's input is JSON text, in which a null stays", async () => {
    const input = { to: null, text: '{"a":1}' };
    expect(await call("invoke", { tool: "echo", input: JSON.stringify(input) })).toEqual({
      status: "ok",
      result: input,
    });
    expect((await call("invoke", { tool: "echo", input: "{ to: " })).status).toBe("invalid_input");
  });
});
