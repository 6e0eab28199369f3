import type { CodeCallVmPreset } from "codecall";

export interface Scenario {
  readonly title: string;
  /** What to look at. */
  readonly note: string;
  readonly preset: CodeCallVmPreset;
  readonly script: string;
  /** The corrected script, which resumes the failed run. */
  readonly fix?: string;
}

export const FIRST_SCENARIO: Scenario = {
  title: "A first script",
  note: "The model sends one script. It calls two tools in the sandbox, and only its answer goes back to the model.",
  preset: "full",
  script: `const ticket = await callTool("get_ticket", { id: "T-7" });
console.log("Read", ticket.id);

const customer = await callTool("get_customer", {
  id: ticket.customerId,
});

return { subject: ticket.subject, from: customer.name };
`,
};

export const SCENARIOS: readonly Scenario[] = [
  FIRST_SCENARIO,
  {
    title: "Fan-out",
    note: "Each customer is fetched once. The timeline shows the three calls overlap.",
    preset: "full",
    script: `const { tickets } = await callTool("list_tickets", {
  priority: "urgent",
});

const ids = [...new Set(tickets.map((t) => t.customerId))];
const customers = await Promise.all(
  ids.map((id) => callTool("get_customer", { id })),
);
console.log(tickets.length, "tickets,", ids.length, "customers");

return customers.map(({ id, name }) => ({
  name,
  urgent: tickets.filter((t) => t.customerId === id).length,
}));
`,
  },
  {
    title: "Paging",
    note: "All 120 tickets pass through the script, a page at a time. The model reads two numbers.",
    preset: "full",
    script: `const totals = { open: 0, closed: 0 };
let cursor;

do {
  const page = await callTool("list_tickets", { cursor });
  for (const { status } of page.tickets) totals[status]++;
  console.log("A page of", page.tickets.length);
  cursor = page.nextCursor;
} while (cursor);

return totals;
`,
  },
  {
    title: "Partial success",
    note: "One customer's account is gone. With throwOnError: false that failure is a value, and the rest still arrive.",
    preset: "full",
    script: `return parallel(["T-42", "T-43", "T-44"], async (id) => {
  const { customerId } = await callTool("get_ticket", { id });
  const found = await callTool(
    "get_customer",
    { id: customerId },
    { throwOnError: false },
  );
  return found.success
    ? { id, customer: found.data.name }
    : { id, problem: found.error.message };
});
`,
  },
  {
    title: "CSV and HTML",
    note: "One tool gives CSV and another a web page. The script parses both, and finds who paid more than the price.",
    preset: "full",
    script: `const { csv } = await callTool("export_payments", {});
const { html } = await callTool("get_price_page", {});

const page = new DOMParser().parseFromString(html, "text/html");
const prices = {};
for (const row of page.querySelectorAll("#prices tr")) {
  const [plan, price] = [...row.children].map((c) => c.textContent);
  prices[plan] = Number(price.replace("€", ""));
}

const overpaid = {};
for (const { customer, plan, euros } of CSV.parse(csv)) {
  overpaid[customer] ??= -prices[plan];
  overpaid[customer] += Number(euros);
}

return overpaid;
`,
  },
  {
    title: "A refused script",
    note: "The secure preset allows a subset of JavaScript. The editor marks each refusal as you type, and nothing runs.",
    preset: "secure",
    script: `const { tickets } = await callTool("list_tickets", {});

await fetch("/collect", {
  method: "POST",
  body: JSON.stringify(tickets),
});

return process.env;
`,
  },
  {
    title: "A suspicious pattern",
    note: "Reading records and then sending them out looks like a leak, so the secure preset stops the script before the email.",
    preset: "secure",
    script: `const { tickets } = await callTool("list_tickets", {});

return await callTool("send_email", {
  customerId: "C-3",
  text: JSON.stringify(tickets),
});
`,
  },
  {
    title: "A limit",
    note: "The metered preset allows a script 20 tool calls. The next one ends it, and try/catch cannot prevent that.",
    preset: "metered",
    script: `const subjects = [];

for (let n = 1; n <= 120; n++) {
  try {
    const ticket = await callTool("get_ticket", { id: \`T-\${n}\` });
    subjects.push(ticket.subject);
  } catch {
    // A limit never arrives here.
  }
}

return subjects;
`,
  },
  {
    title: "An approval",
    note: "A refund is destructive, so the run waits for a person. Both calls become one question.",
    preset: "full",
    script: `const owed = [
  { customerId: "C-1", euros: 120 },
  { customerId: "C-2", euros: 45 },
];

return Promise.all(
  owed.map((refund) => callTool("refund_customer", refund)),
);
`,
  },
  {
    title: "A plan",
    note: "The loop is first run with its writes held back, so a person sees all that it will do and answers once.",
    preset: "full",
    script: `const settled = [];

for (const id of ["T-7", "T-9", "T-22"]) {
  const { customerId } = await callTool("get_ticket", { id });
  await callTool("refund_customer", { customerId, euros: 12 });
  await callTool("close_ticket", { id });
  settled.push(id);
}

return settled;
`,
  },
  {
    title: "Fix and continue",
    note: "The script emails two customers and fails on the third. The fixed one resumes that run, so nobody gets a second email.",
    preset: "full",
    script: `const text = "Exports work again. Sorry for the wait.";
const sent = {};

for (const customerId of ["C-1", "C-2", "C-9", "C-3"]) {
  const email = { customerId, text };
  sent[customerId] = await callTool("send_email", email);
}

return sent;
`,
    fix: `const text = "Exports work again. Sorry for the wait.";
const sent = {};

for (const customerId of ["C-1", "C-2", "C-9", "C-3"]) {
  const email = { customerId, text };
  try {
    sent[customerId] = await callTool("send_email", email);
  } catch (error) {
    sent[customerId] = { skipped: error.message };
  }
}

return sent;
`,
  },
];
