import { PublicMcpError, tool, z } from "codecall/host";

const readOnly = { readOnlyHint: true };

const CUSTOMERS = new Map([
  ["C-1", { name: "Acme Corp", plan: "enterprise" }],
  ["C-2", { name: "Globex", plan: "starter" }],
  ["C-3", { name: "Initech", plan: "starter" }],
]);

/** Every third is closed, the first of every 25 is urgent, and the customer of the 60th no longer exists. */
const TICKETS = [...Array(120).keys()].map((index) => ({
  id: `T-${index + 1}`,
  status: (index + 1) % 3 === 0 ? "closed" : "open",
  priority: index % 25 === 0 ? "high" : "normal",
  customerId: index + 1 === 60 ? "C-9" : `C-${(index % 3) + 1}`,
}));

const missing = (kind, id) => {
  throw new PublicMcpError(`No ${kind} has the id ${id}.`);
};

/** The help desk that the recorded model scripts were written for. `closed` collects each id that is closed. */
export function ticketTools(closed: string[] = []) {
  return [
    tool({
      name: "list_tickets",
      description: "List tickets in pages of 50",
      inputSchema: {
        status: z.enum(["open", "closed"]).optional(),
        priority: z.enum(["high", "normal"]).optional(),
        cursor: z.string().optional(),
      },
      annotations: readOnly,
    })(({ cursor = "0", ...wanted }) => {
      const all = TICKETS.filter((ticket) => Object.entries(wanted).every(([field, value]) => ticket[field] === value));
      const next = Number(cursor) + 50;
      return { tickets: all.slice(next - 50, next), ...(next < all.length && { nextCursor: `${next}` }) };
    }),
    tool({
      name: "get_tickets",
      description: "Read up to 50 tickets at once",
      inputSchema: { ids: z.array(z.string()).max(50) },
      annotations: readOnly,
    })(({ ids }) => ({ tickets: TICKETS.filter(({ id }) => ids.includes(id)) })),
    tool({
      name: "get_ticket",
      description: "Read one ticket",
      inputSchema: { id: z.string() },
      annotations: readOnly,
    })(({ id }) => TICKETS.find((ticket) => ticket.id === id) ?? missing("ticket", id)),
    tool({ name: "close_ticket", description: "Close a ticket", inputSchema: { id: z.string() } })(({ id }) => {
      closed.push(id);
      return { id, status: "closed" };
    }),
    tool({
      name: "get_customer",
      description: "Read one customer",
      inputSchema: { id: z.string() },
      annotations: readOnly,
    })(({ id }) => (CUSTOMERS.has(id) ? { id, ...CUSTOMERS.get(id) } : missing("customer", id))),
  ];
}
