import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { CodeCallPlugin, jsonSchemas } from "codecall";
import { createCodeCall } from "codecall/core";
import { tool, z } from "codecall/host";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { direct } from "../../host/test/support.js";

describe("jsonSchemas", () => {
  const input = {
    type: "object",
    properties: { id: { $ref: "#/$defs/id" }, days: { type: "integer", minimum: 1 } },
    required: ["id"],
    additionalProperties: false,
    $defs: { id: { type: "string", pattern: "^T-" } },
  };
  const output = { type: "object", properties: { days: { type: "integer" } }, required: ["days"] };
  const snooze = (handler) => tool({ name: "snooze", ...jsonSchemas({ input, output }) })(handler);

  test("lists the schemas as given, and enforces both", async () => {
    const handler = vi.fn((given) => given);
    const server = await direct({ tools: [snooze(handler)] });
    expect((await server.listTools()).tools).toEqual([{ name: "snooze", inputSchema: input, outputSchema: output }]);
    for (const [wrong, named] of [
      [{}, "id"],
      [{ id: "7" }, "id"],
      [{ id: "T-1", days: 0 }, "days"],
      [{ id: "T-1", weeks: 1 }, "weeks"],
    ]) {
      await expect(server.callTool("snooze", wrong)).rejects.toMatchObject({
        code: "INVALID_INPUT",
        message: expect.stringContaining(named),
      });
    }
    expect(handler).not.toHaveBeenCalled();
    expect(await server.value("snooze", { id: "T-1", days: 2 })).toEqual({ id: "T-1", days: 2 });
    await expect(server.callTool("snooze", { id: "T-1" })).rejects.toMatchObject({ code: "INVALID_OUTPUT" });
  });

  test("a script is told what is wrong, and nobody is asked to approve it", async () => {
    const ask = vi.fn(() => "allow");
    const plugins = [CodeCallPlugin.init({ vm: { preset: "full" }, approvals: { require: "writes", ask } })];
    const server = await direct({ tools: [snooze((given) => given)], plugins });
    const { error } = await server.value("codecall:execute", {
      script: `return callTool("snooze", { id: "T-1", days: 0 })`,
    });
    expect(error.message).toBe(
      'Invalid input for "snooze": Field "days" must be at least 1. Valid fields: id (required), days.',
    );
    expect(ask).not.toHaveBeenCalled();
  });

  test.each([
    [{ input: { type: "array" } }, 'an input that is a JSON Schema with type: "object"'],
    [{ input: z.object({}) }, "an input that is a JSON Schema"],
    [{ input, output: { type: "string" } }, "an output that is a JSON Schema"],
    [{ input: { type: "object", properties: { a: { $ref: "#/$defs/none" } } } }, "#/$defs/none"],
  ])("refuses what it cannot enforce (%#)", (schemas: any, message) => {
    expect(() => jsonSchemas(schemas)).toThrow(message);
  });
});

describe("a date or a coerced bigint", () => {
  const inputSchema = z.object({ at: z.coerce.date(), until: z.coerce.date().nullish(), id: z.coerce.bigint() });
  const outputSchema = z.object({ at: z.date() });
  const execute = ({ at }) => ({ at });
  const request = { toolNames: ["remind"], format: "typescript" } as const;
  const remind = tool({ name: "remind", inputSchema, outputSchema })(execute);

  test("is described as what JSON carries, for a host tool and for a function", async () => {
    const server = await direct({ tools: [remind], plugins: [CodeCallPlugin.init({ vm: { preset: "full" } })] });
    const codeCall = await createCodeCall({ tools: { remind: { inputSchema, outputSchema, execute } } });
    onTestFinished(() => codeCall.close());
    for (const described of [
      await server.value("codecall:describe", request),
      await codeCall.describe(request as any),
    ]) {
      const text = JSON.stringify(described);
      expect(text).not.toContain(": unknown");
      expect(text.match(/\bat: string/g)).toHaveLength(2);
      expect(text).toContain("date-time");
      expect(text).toContain("id: string | number");
    }
  });

  test("still passes a client's check where the Date itself reaches it", async () => {
    const [near, far] = InMemoryTransport.createLinkedPair();
    await (await direct({ tools: [remind] })).connect(far);
    const client = new Client({ name: "test", version: "1" });
    await client.connect(near);
    await client.listTools();
    const { structuredContent } = await client.callTool({ name: "remind", arguments: { at: "2025-01-31", id: "1" } });
    expect(structuredContent).toEqual({ at: new Date("2025-01-31") });
  });
});
