import { Tool, ToolContext, tool, z } from "codecall/host";
import { ADDS, DESTROYS, READS, SETS } from "./hints.js";
import { Records, ticketSchema, type Ticket } from "./records.js";

const id = z.string().describe("A ticket's id, such as T-1");
const { status, priority } = ticketSchema.shape;
const PAGE_SIZE = 25;

// A tool is a class, or just as well a function, as the others here are.
@Tool({
  name: "list_tickets",
  description: `List support tickets by status, priority or customer, ${PAGE_SIZE} a page`,
  inputSchema: {
    status: status.optional(),
    priority: priority.optional(),
    customerId: z.string().optional(),
    cursor: z.string().regex(/^\d+$/).optional().describe("The nextCursor of the page before"),
  },
  outputSchema: { tickets: z.array(ticketSchema), nextCursor: z.string().optional() },
  annotations: READS,
})
class ListTickets extends ToolContext {
  execute({ cursor = "0", ...filter }: Partial<Ticket> & { cursor?: string }): {
    tickets: Ticket[];
    nextCursor?: string;
  } {
    const all = this.get(Records).tickets.where(filter);
    const end = Number(cursor) + PAGE_SIZE;
    return { tickets: all.slice(end - PAGE_SIZE, end), nextCursor: end < all.length ? String(end) : undefined };
  }
}

const ticketChange = { outputSchema: ticketSchema, annotations: SETS };

export const ticketTools = [
  ListTickets,
  tool({
    name: "get_ticket",
    description: "Read one support ticket",
    inputSchema: { id },
    outputSchema: ticketSchema,
    annotations: READS,
  })(({ id }, context) => context.get(Records).tickets.get(id)),
  tool({
    name: "search_tickets",
    description: "Find support tickets whose title contains some words",
    inputSchema: { text: z.string() },
    outputSchema: { tickets: z.array(ticketSchema) },
    annotations: READS,
  })(({ text }, context) => ({
    tickets: context
      .get(Records)
      .tickets.where()
      .filter(({ title }) => title.toLowerCase().includes(text.toLowerCase())),
  })),
  tool({
    name: "create_ticket",
    description: "Open a new support ticket for a customer",
    inputSchema: { title: z.string(), customerId: z.string(), priority: priority.default("normal") },
    outputSchema: ticketSchema,
    annotations: ADDS,
  })((fields, context) => {
    const { customers, tickets } = context.get(Records);
    customers.get(fields.customerId);
    return tickets.add({ ...fields, status: "open", queueId: null, labels: [] });
  }),
  tool({ name: "close_ticket", description: "Close a support ticket as solved", inputSchema: { id }, ...ticketChange })(
    ({ id }, context) => context.get(Records).tickets.change(id, { status: "closed" }),
  ),
  tool({ name: "reopen_ticket", description: "Reopen a closed support ticket", inputSchema: { id }, ...ticketChange })(
    ({ id }, context) => context.get(Records).tickets.change(id, { status: "open" }),
  ),
  tool({
    name: "set_priority",
    description: "Raise or lower how urgent a ticket is",
    inputSchema: { id, priority },
    tags: ["escalate"],
    ...ticketChange,
  })(({ id, priority }, context) => context.get(Records).tickets.change(id, { priority })),
  tool({
    name: "assign_ticket",
    description: "Hand a ticket to a team's queue",
    inputSchema: { id, queueId: z.string() },
    ...ticketChange,
  })(({ id, queueId }, context) => {
    const { queues, tickets } = context.get(Records);
    return tickets.change(id, { queueId: queues.get(queueId).id });
  }),
  tool({
    name: "label_ticket",
    description: "Replace a ticket's labels",
    inputSchema: { id, labels: z.array(z.string()) },
    ...ticketChange,
  })(({ id, labels }, context) => context.get(Records).tickets.change(id, { labels })),
  tool({
    name: "delete_ticket",
    description: "Delete a support ticket for good",
    inputSchema: { id },
    annotations: DESTROYS,
  })(({ id }, context) => context.get(Records).tickets.remove(id)),
  tool({
    name: "add_comment",
    description: "Reply on a ticket, or leave an internal note that the customer does not see",
    inputSchema: { ticketId: id, body: z.string(), internal: z.boolean().default(false) },
    annotations: ADDS,
  })((comment, context) => {
    const { comments, tickets } = context.get(Records);
    tickets.get(comment.ticketId);
    return comments.add(comment);
  }),
  tool({
    name: "list_comments",
    description: "Read the replies and notes on a ticket",
    inputSchema: { ticketId: id },
    annotations: READS,
  })((filter, context) => ({ comments: context.get(Records).comments.where(filter) })),
  tool({
    name: "list_queues",
    description: "List the teams' queues that tickets can be assigned to",
    inputSchema: {},
    annotations: READS,
  })((_, context) => ({ queues: context.get(Records).queues.where() })),
];
