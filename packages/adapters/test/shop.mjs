import { z } from "zod";

/** Tools made by that SDK's own `tool()`. `write` hears of each effect. */
export function shopTools(sdk, write) {
  const definitions = {
    orders: { schema: z.object({}), annotations: { readOnlyHint: true }, execute: () => [1, 2] },
    note: { schema: z.object({ text: z.string() }), execute: ({ text }) => (write(`note ${text}`), "noted") },
    refund: {
      schema: z.object({ id: z.number() }),
      needsApproval: true,
      execute: ({ id }) => (write(`refund ${id}`), { next: id + 1 }),
    },
    pay: {
      schema: z.object({ amount: z.number() }),
      needsApproval: async ({ amount }) => (amount < 0 ? Promise.reject(new Error("No rule")) : amount > 100),
      execute: ({ amount }) => (write(`pay ${amount}`), "paid"),
    },
  };
  return Object.fromEntries(Object.entries(definitions).map(([name, each]) => [name, sdk.tool(name, each)]));
}

export const REFUND_ALL = `await callTool("note", { text: "start" });
  for (const id of await callTool("orders")) await callTool("refund", { id });
  return "refunded"`;
