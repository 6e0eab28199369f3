import { CodeCallPlugin } from "codecall";
import { App, FrontMcp, PublicMcpError, Tool, ToolContext, skill, tool, z } from "codecall/host";

// The Mode and Preset switches edit these options.
const codeCall = CodeCallPlugin.init({
  mode: "codecall_only",
  vm: { preset: "full" },
  approvals: { require: "destructive", plan: true },
});

const customers = [
  { id: "C-1", name: "Halcyon Foods", plan: "enterprise" },
  { id: "C-2", name: "Nimbus Labs", plan: "team" },
  { id: "C-3", name: "Orchard Press", plan: "starter" },
];

const subjects = ["Cannot sign in", "Export stalls", "Charged twice", "Missing report", "Slow dashboard"];

// The customer of T-43 has left, and their account is gone.
const tickets = Array.from({ length: 120 }, (_, index) => ({
  id: `T-${index + 1}`,
  subject: subjects[Math.floor(index / 3) % subjects.length],
  status: index % 4 === 3 ? "closed" : "open",
  priority: index % 22 === 0 ? "urgent" : "normal",
  customerId: index === 42 ? "C-9" : `C-${(index % 3) + 1}`,
}));

const outbox: { customerId: string; text: string }[] = [];

const reads = { readOnlyHint: true };
const writes = { destructiveHint: false };

/** Takes about as long as a database would. */
const latency = () => new Promise((resolve) => setTimeout(resolve, 25));

async function find<Row extends { id: string }>(rows: Row[], id: string): Promise<Row> {
  await latency();
  const row = rows.find((each) => each.id === id);
  if (!row) throw new PublicMcpError(`Nothing has the id ${id}.`);
  return row;
}

@Tool({
  name: "list_tickets",
  description: "List support tickets, 50 a page. Pass nextCursor as cursor to get the next page.",
  inputSchema: {
    status: z.enum(["open", "closed"]).optional(),
    priority: z.enum(["urgent", "normal"]).optional(),
    cursor: z.string().optional(),
  },
  annotations: reads,
  codecall: { enabledInCodeCall: true },
})
class ListTickets extends ToolContext {
  async execute({ status, priority, cursor }: { status?: string; priority?: string; cursor?: string }) {
    await latency();
    const found = tickets.filter((t) => t.status === (status ?? t.status) && t.priority === (priority ?? t.priority));
    const end = Number(cursor ?? 0) + 50;
    return { tickets: found.slice(end - 50, end), nextCursor: end < found.length ? `${end}` : undefined };
  }
}

@Tool({
  name: "get_ticket",
  description: "Get one support ticket by its id",
  inputSchema: { id: z.string() },
  annotations: reads,
  codecall: { enabledInCodeCall: true },
})
class GetTicket extends ToolContext {
  execute({ id }: { id: string }) {
    return find(tickets, id);
  }
}

const closeTicket = tool({
  name: "close_ticket",
  description: "Close a support ticket",
  inputSchema: { id: z.string() },
  annotations: writes,
})(async ({ id }) => Object.assign(await find(tickets, id), { status: "closed" }));

const getCustomer = tool({
  name: "get_customer",
  description: "Get a customer's account by its id",
  inputSchema: { id: z.string() },
  outputSchema: { id: z.string(), name: z.string(), plan: z.string() },
  annotations: reads,
  codecall: { enabledInCodeCall: true },
})(({ id }) => find(customers, id));

const sendEmail = tool({
  name: "send_email",
  description: "Send an email to a customer",
  inputSchema: { customerId: z.string(), text: z.string() },
  annotations: writes,
})(async (email) => {
  await find(customers, email.customerId);
  return { emailNumber: outbox.push(email) };
});

// It has no annotations, so it counts as destructive, and a person must approve it.
const refundCustomer = tool({
  name: "refund_customer",
  description: "Pay money back to a customer",
  inputSchema: { customerId: z.string(), euros: z.number().positive() },
})(async ({ customerId, euros }) => ({ refunded: (await find(customers, customerId)).name, euros }));

const exportPayments = tool({
  name: "export_payments",
  description: "Export this month's payments as CSV",
  inputSchema: {},
  annotations: reads,
})(() => ({
  csv: `customer,plan,euros
"Halcyon Foods, Ltd",Enterprise,120
"Halcyon Foods, Ltd",Enterprise,120
Nimbus Labs,Team,45
Orchard Press,Starter,12`,
}));

const getPricePage = tool({
  name: "get_price_page",
  description: "Get the public price list as HTML",
  inputSchema: {},
  annotations: reads,
})(() => ({
  html: `<h1>Plans &amp; prices</h1>
<table id="prices">
  <tr><th>Starter</th><td>&euro;12</td></tr>
  <tr><th>Team</th><td>&euro;45</td></tr>
  <tr><th>Enterprise</th><td>&euro;120</td></tr>
</table>`,
}));

const queueLength = tool({
  name: "queue_length",
  description: "Count the open tickets",
  inputSchema: {},
  annotations: reads,
  codecall: { visibleInListTools: true },
})(() => ({ open: tickets.filter((t) => t.status === "open").length }));

const emptyOutbox = tool({
  name: "empty_outbox",
  description: "Forget every email that was sent",
  inputSchema: {},
  codecall: { enabledInCodeCall: false, visibleInListTools: false },
})(() => ({ removed: outbox.splice(0).length }));

const doubleCharge = skill({
  name: "settle-a-double-charge",
  description: "Refund a customer who was charged twice, and close their ticket",
  instructions: "Read the ticket, refund the second charge, email the customer, then close the ticket.",
  tools: ["get_ticket", "refund_customer", "send_email", "close_ticket"],
});

const refundRules = skill({
  name: "refund-rules",
  description: "The rules on when a customer is owed a refund",
  instructions: "A double charge is always refunded. Anything else is refunded within 14 days of payment.",
});

@App({
  id: "help-desk",
  name: "Help desk",
  tools: [
    ListTickets,
    GetTicket,
    closeTicket,
    getCustomer,
    sendEmail,
    refundCustomer,
    exportPayments,
    getPricePage,
    queueLength,
    emptyOutbox,
  ],
  skills: [doubleCharge, refundRules],
})
class HelpDesk {}

/** Four tools for one kind of record. A script calls them as `invoice.list()` and so on. */
function recordTools(kind: string) {
  const rows: { id: string; archived?: boolean }[] = [];
  const id = z.string().describe(`The ${kind}'s id`);
  const fields = z.object({
    title: z.string().describe(`What people call the ${kind}`),
    customerId: z.string().optional().describe("The customer that it belongs to"),
    notes: z.string().optional().describe("Free text for other agents"),
  });
  return [
    tool({
      name: `${kind}.list`,
      description: `List every ${kind}, oldest first`,
      inputSchema: { archived: z.boolean().default(false).describe("List the archived ones instead") },
      annotations: reads,
    })(({ archived }) => ({ rows: rows.filter((row) => Boolean(row.archived) === archived) })),
    tool({ name: `${kind}.create`, description: `Create one ${kind}`, inputSchema: fields, annotations: writes })(
      (input) => rows[rows.push({ ...input, id: `${kind}-${rows.length + 1}` }) - 1],
    ),
    tool({
      name: `${kind}.update`,
      description: `Change the given fields of one ${kind}`,
      inputSchema: fields.partial().extend({ id }),
      annotations: writes,
    })(async (input) => Object.assign(await find(rows, input.id), input)),
    tool({ name: `${kind}.archive`, description: `Archive one ${kind}`, inputSchema: { id } })(async (input) =>
      Object.assign(await find(rows, input.id), { archived: true }),
    ),
  ];
}

const kinds = "invoice quote order shipment contract subscription coupon contact article survey".split(" ");

@App({ id: "back-office", name: "Back office", tools: kinds.flatMap(recordTools) })
class BackOffice {}

@FrontMcp({
  info: { name: "help-desk", version: "1.0.0" },
  apps: [HelpDesk, BackOffice],
  plugins: [codeCall],
})
class Server {}

export default Server;
