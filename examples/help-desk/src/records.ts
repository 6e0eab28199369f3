import { Provider, PublicMcpError, z } from "codecall/host";

export const ticketSchema = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(["open", "closed"]),
  priority: z.enum(["low", "normal", "high"]),
  customerId: z.string(),
  queueId: z.string().nullable(),
  labels: z.array(z.string()),
});
export const customerSchema = z.object({
  id: z.string(),
  name: z.string(),
  email: z.string(),
  plan: z.enum(["starter", "team", "enterprise"]),
});
export const invoiceSchema = z.object({
  id: z.string(),
  customerId: z.string(),
  month: z.string(),
  amountCents: z.number(),
  status: z.enum(["due", "paid", "refunded", "void"]),
});

export type Ticket = z.output<typeof ticketSchema>;
export type Customer = z.output<typeof customerSchema>;
export type Invoice = z.output<typeof invoiceSchema>;

/** Rows with an id of the form `<prefix>-<number>`. */
export class Table<Row extends { id: string }> {
  readonly #rows = new Map<string, Row>();
  #count = 0;

  constructor(
    private readonly noun: string,
    private readonly prefix: string,
    rows: Omit<Row, "id">[] = [],
  ) {
    for (const row of rows) this.add(row);
  }

  add(fields: Omit<Row, "id">): Row {
    const row = { id: `${this.prefix}-${++this.#count}`, ...fields } as Row;
    this.#rows.set(row.id, row);
    return row;
  }

  get(id: string): Row {
    const row = this.#rows.get(id);
    if (!row) throw new PublicMcpError(`No ${this.noun} has the id ${id}. Ids look like ${this.prefix}-1.`);
    return row;
  }

  change(id: string, fields: Partial<Row>): Row {
    return Object.assign(this.get(id), fields);
  }

  remove(id: string): { deleted: string } {
    this.#rows.delete(this.get(id).id);
    return { deleted: id };
  }

  /** The rows that have every field that is given. */
  where(fields: Partial<Row> = {}): Row[] {
    const wanted = Object.entries(fields).filter(([, value]) => value !== undefined);
    return [...this.#rows.values()].filter((row) => wanted.every(([key, value]) => row[key as keyof Row] === value));
  }
}

const COMPANIES = ["Example Bakery", "Example Freight", "Example Labs", "Example Studio"];
const PLANS = ["starter", "enterprise", "team", "enterprise"] as const;
const PROBLEMS = [
  "Password reset loops",
  "Export stops halfway",
  "Charged twice",
  "Dashboard is slow",
  "Invite never arrives",
];
export const MONTHLY_CENTS = { starter: 2900, team: 19_900, enterprise: 120_000 };

/** Made-up data, kept in memory. A real app would provide its database here. */
@Provider({ name: "Records" })
export class Records {
  readonly customers = new Table<Customer>(
    "customer",
    "C",
    COMPANIES.map((name, index) => ({ name, email: `office${index + 1}@example.com`, plan: PLANS[index] })),
  );
  readonly tickets = new Table<Ticket>(
    "ticket",
    "T",
    Array.from({ length: 60 }, (_, index) => ({
      title: PROBLEMS[index % PROBLEMS.length],
      status: index % 4 === 2 ? "closed" : "open",
      priority: index % 19 === 0 ? "high" : index % 2 === 0 ? "normal" : "low",
      customerId: `C-${(index % 4) + 1}`,
      queueId: null,
      labels: [],
    })),
  );
  readonly invoices = new Table<Invoice>(
    "invoice",
    "I",
    ["2026-09", "2026-10", "2026-11"].flatMap((month, age) =>
      this.customers.where().map(({ id, plan }, index) => ({
        customerId: id,
        month,
        amountCents: MONTHLY_CENTS[plan],
        status: age + index >= 3 ? "due" : "paid",
      })),
    ),
  );
  readonly comments = new Table<{ id: string; ticketId: string; body: string; internal: boolean }>("comment", "M");
  readonly credits = new Table<{ id: string; customerId: string; amountCents: number; reason: string }>(
    "credit note",
    "N",
  );
  readonly queues = new Table<{ id: string; name: string }>("queue", "Q", [
    { name: "First line" },
    { name: "Engineering" },
  ]);
  readonly articles = new Table<{ id: string; title: string; body: string }>("article", "A", [
    { title: "Resetting a password", body: "Open Settings, choose Security, and follow the link that we e-mail." },
    { title: "Large exports", body: "Export one month at a time when a file would pass 100 MB." },
  ]);
}
