import { PublicMcpError, tool, z, type ToolContext } from "codecall/host";
import { ADDS, DESTROYS, READS, SETS } from "./hints.js";
import { MONTHLY_CENTS, Records, customerSchema, invoiceSchema, type Invoice } from "./records.js";

const id = z.string().describe("An invoice's id, such as I-1");
const customerId = z.string().describe("A customer's id, such as C-1");
const month = z.string().regex(/^\d{4}-\d\d$/, "must look like 2026-01");
const amountCents = z.number().positive();

function move(context: ToolContext, id: string, from: Invoice["status"], to: Invoice["status"]): Invoice {
  const { invoices } = context.get(Records);
  const { status } = invoices.get(id);
  if (status !== from) throw new PublicMcpError(`Invoice ${id} is ${status}; only one that is ${from} can be ${to}.`);
  return invoices.change(id, { status: to });
}

const sum = (rows: { amountCents: number }[]): number => rows.reduce((total, row) => total + row.amountCents, 0);
const invoiceChange = { inputSchema: { id }, outputSchema: invoiceSchema };

export const billingTools = [
  tool({
    name: "list_invoices",
    description: "List invoices by customer, month or status. Unpaid ones are due",
    inputSchema: {
      customerId: customerId.optional(),
      month: month.optional(),
      status: invoiceSchema.shape.status.optional(),
    },
    outputSchema: { invoices: z.array(invoiceSchema) },
    annotations: READS,
  })((filter, context) => ({ invoices: context.get(Records).invoices.where(filter) })),
  tool({
    name: "get_invoice",
    description: "Read one invoice",
    inputSchema: { id },
    outputSchema: invoiceSchema,
    annotations: READS,
  })(({ id }, context) => context.get(Records).invoices.get(id)),
  tool({
    name: "create_invoice",
    description: "Bill a customer for a month",
    inputSchema: { customerId, month, amountCents },
    outputSchema: invoiceSchema,
    annotations: ADDS,
  })((fields, context) => {
    const { customers, invoices } = context.get(Records);
    customers.get(fields.customerId);
    return invoices.add({ ...fields, status: "due" });
  }),
  tool({ name: "record_payment", description: "Mark an invoice as paid", ...invoiceChange, annotations: ADDS })(
    ({ id }, context) => move(context, id, "due", "paid"),
  ),
  tool({
    name: "refund_invoice",
    description: "Give the money for a paid invoice back",
    ...invoiceChange,
    annotations: DESTROYS,
  })(({ id }, context) => move(context, id, "paid", "refunded")),
  tool({
    name: "void_invoice",
    description: "Cancel an invoice that was sent by mistake",
    ...invoiceChange,
    annotations: DESTROYS,
  })(({ id }, context) => move(context, id, "due", "void")),
  tool({
    name: "issue_credit",
    description: "Give a customer a credit note, as goodwill or for an outage",
    inputSchema: { customerId, amountCents, reason: z.string() },
    annotations: ADDS,
  })((fields, context) => {
    const { customers, credits } = context.get(Records);
    customers.get(fields.customerId);
    return credits.add(fields);
  }),
  tool({
    name: "list_credits",
    description: "List a customer's credit notes",
    inputSchema: { customerId },
    annotations: READS,
  })((filter, context) => ({ credits: context.get(Records).credits.where(filter) })),
  tool({
    name: "get_balance",
    description: "How much a customer owes: due invoices less credit notes",
    inputSchema: { customerId },
    outputSchema: { owedCents: z.number() },
    annotations: READS,
  })((filter, context) => {
    const { customers, invoices, credits } = context.get(Records);
    customers.get(filter.customerId);
    return { owedCents: sum(invoices.where({ ...filter, status: "due" })) - sum(credits.where(filter)) };
  }),
  tool({
    name: "list_plans",
    description: "List the subscription plans and their monthly prices",
    inputSchema: {},
    annotations: READS,
  })(() => ({ plans: Object.entries(MONTHLY_CENTS).map(([name, monthlyCents]) => ({ name, monthlyCents })) })),
  tool({
    name: "change_plan",
    description: "Upgrade or downgrade a customer's subscription",
    inputSchema: { customerId, plan: customerSchema.shape.plan },
    outputSchema: customerSchema,
    annotations: SETS,
  })(({ customerId, plan }, context) => context.get(Records).customers.change(customerId, { plan })),
  tool({
    name: "revenue_report",
    description: "Total the money that was paid, is due and was refunded in a month",
    inputSchema: { month },
    annotations: READS,
    examples: [{ description: "The figures for October", input: { month: "2026-10" } }],
  })(({ month }, context) => {
    const total = (status: Invoice["status"]): number => sum(context.get(Records).invoices.where({ month, status }));
    return { month, paidCents: total("paid"), dueCents: total("due"), refundedCents: total("refunded") };
  }),
];
