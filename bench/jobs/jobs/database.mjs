import { COMPANIES, csv, day, PEOPLE, seeded, sum, times } from "./data.mjs";

const random = seeded(1);
const customers = COMPANIES.map((name, at) => ({ id: at + 1, name, phone: at % 3 ? `555-01${10 + at}` : null }));
const seedCustomers = (place) => place.table("customers", "id INTEGER PRIMARY KEY, name TEXT, phone TEXT", customers);

const orders = times(90, (at) => ({
  id: at + 1,
  customer: random.int(1, customers.length),
  placed: day(random.int(-15, 45)),
  status: random.pick(["paid", "paid", "paid", "refunded", "cancelled"]),
  cents: random.int(900, 40_000),
}));

export const topCustomers = {
  name: "top-customers",
  servers: ["sqlite"],
  seed(place) {
    seedCustomers(place);
    place.table(
      "orders",
      "id INTEGER PRIMARY KEY, customer_id INTEGER, placed_on TEXT, status TEXT, total_cents INTEGER",
      orders,
    );
  },
  task: () => `In our SQLite database, which four customers spent the most on orders placed in March 2025 whose status
    is paid? I want to ring them. Answer, biggest first, as [{"name": "...", "phone": "..." or null, "dollars": number}].`,
  expected() {
    const paid = orders.filter(({ status, placed }) => status === "paid" && placed.startsWith("2025-03"));
    return customers
      .map(({ id, name, phone }) => ({
        name,
        phone,
        dollars: sum(paid, (order) => (order.customer === id ? order.cents : 0)) / 100,
      }))
      .sort((a, b) => b.dollars - a.dollars)
      .slice(0, 4);
  },
};

const invoices = times(28, (at) => ({
  number: `INV-${2001 + at}`,
  customer: random.int(1, customers.length),
  cents: random.int(200, 3000) * 100 + random.pick([0, 50]),
}));
const payments = invoices
  .flatMap((invoice, at) => {
    const amounts = {
      3: [],
      8: [15_000],
      11: [10_000, invoice.cents - 10_000],
      17: [],
      20: [5000, 7500],
      24: [invoice.cents - 2550, 2550],
    };
    return (amounts[at] ?? [invoice.cents]).map((cents) => ({ invoice, cents, date: day(random.int(0, 30)) }));
  })
  .sort((a, b) => a.date.localeCompare(b.date));
const money = (cents) => (cents / 100).toLocaleString("en-US", { minimumFractionDigits: 2 });

export const unpaidInvoices = {
  name: "unpaid-invoices",
  servers: ["sqlite", "filesystem"],
  seed(place) {
    seedCustomers(place);
    place.table("invoices", "number TEXT PRIMARY KEY, customer_id INTEGER, amount_cents INTEGER", invoices);
    const rows = payments.map(({ invoice, cents, date }, at) => [
      date,
      COMPANIES[invoice.customer - 1],
      at % 4 ? invoice.number : `Payment for ${invoice.number}, thanks`,
      money(cents),
    ]);
    place.write(
      "bank/march.csv",
      csv([
        ["Date", "Counterparty", "Reference", "Amount"],
        ...rows,
        [day(30), "Bank", "Account fee, March", "-12.00"],
      ]),
    );
  },
  task: ({ folder }) => `Match the bank statement ${folder}/bank/march.csv against the invoices in our SQLite database.
    A payment's reference names its invoice, and some customers pay in parts. Which invoices are not fully paid, and how
    many dollars are still owed on each? Answer as {"<invoice number>": dollars, ...}.`,
  expected: () =>
    Object.fromEntries(
      invoices
        .map((invoice) => [
          invoice.number,
          (invoice.cents - sum(payments, (paid) => (paid.invoice === invoice ? paid.cents : 0))) / 100,
        ])
        .filter(([, owed]) => owed > 0),
    ),
};

// Neighbouring ids are the same number once they are rounded to a double.
const posts = times(24, (at) => ({
  id: String(1_893_456_789_012_345_601n + BigInt(at * 3)),
  author: random.pick(PEOPLE),
  hidden: Number(at === 9),
}));
const reports = [2, 5, 9, 14, 5, 20, 9, 17, 14, 2, 22, 5, 20, 7].map((at, index) => ({
  post: posts[at],
  reason: [0, 5, 13].includes(index) ? "off-topic" : "spam",
}));
const toHide = posts.filter(
  (post) => !post.hidden && sum(reports, (report) => Number(report.post === post && report.reason === "spam")) >= 2,
);

export const hideSpam = {
  name: "hide-spam",
  servers: ["sqlite", "filesystem"],
  seed(place) {
    place.table("posts", "id INTEGER PRIMARY KEY, author TEXT, hidden INTEGER", posts);
    place.table("moderation_log", "post_id INTEGER, action TEXT", [{ id: posts[9].id, action: "hide" }]);
    place.write(
      "reports.json",
      `[\n${reports.map(({ post, reason }) => `  {"post_id": ${post.id}, "reason": "${reason}"}`).join(",\n")}\n]\n`,
    );
  },
  task: ({
    folder,
  }) => `${folder}/reports.json has users' reports about the posts in our SQLite database. Hide every post
    that is still visible and was reported as spam at least twice, and add a "hide" row to moderation_log for each. Answer
    with the ids of the posts that you hid, in ascending order, as {"hidden": ["<id>", ...]}.`,
  expected: () => ({ hidden: toHide.map(({ id }) => id) }),
  effects: (place) => ({
    posts: [
      place.query("SELECT CAST(id AS TEXT), author, hidden FROM posts ORDER BY id"),
      posts.map((post) => [post.id, post.author, toHide.includes(post) ? 1 : post.hidden]),
    ],
    "one log row for each": [
      place.query("SELECT CAST(post_id AS TEXT), action FROM moderation_log ORDER BY post_id"),
      posts.filter((post) => post.hidden || toHide.includes(post)).map(({ id }) => [id, "hide"]),
    ],
  }),
};
