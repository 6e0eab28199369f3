// Ordinary tools of the AI SDK. Only `annotations` is for CodeCall, which takes any other tool for a write.
import { tool } from "ai";
import { z } from "zod";

const orders = Array.from({ length: 200 }, (_, index) => ({
  id: `A-${index + 1}`,
  cents: 1000 + index * 25,
  state: index % 90 === 16 ? "damaged" : "delivered",
}));

export const tools = {
  list_orders: {
    ...tool({
      description: "List the orders, each with its id, cents and state",
      inputSchema: z.object({}),
      execute: () => orders,
    }),
    annotations: { readOnlyHint: true },
  },
  refund_order: tool({
    description: "Refund an order",
    inputSchema: z.object({ id: z.string(), cents: z.number().int().positive() }),
    needsApproval: true,
    execute: ({ id }) => console.log(`The shop refunds ${id}`),
  }),
};
