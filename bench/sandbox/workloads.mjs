const ticket = (id) => ({ id, title: `Printer ${id} is jammed`, status: id % 3 ? "open" : "closed", minutes: id % 60 });
const tickets = (count) => Array.from({ length: count }, (_, id) => ticket(id));

/** So many of these tickets make a megabyte of JSON. */
const PER_MEGABYTE = 13_300;
const exports = new Map();

export const tools = {
  get_ticket: ({ id }) => ticket(id),
  list_tickets: () => ({ tickets: tickets(50) }),
  export_tickets({ megabytes }) {
    if (!exports.has(megabytes)) exports.set(megabytes, { tickets: tickets(Math.round(megabytes * PER_MEGABYTE)) });
    return exports.get(megabytes);
  },
  slow_ticket: ({ id }) => new Promise((resolve) => setTimeout(resolve, 300, ticket(id))),
};

const minutes = (list) => list.reduce((sum, each) => sum + each.minutes, 0);

// `script` takes the contender's way to spell a call, and a number that makes each round's text new.
// The script adds that number to `answer`.

export const oneCall = {
  answer: 7,
  script: (call, n) => `const ticket = await ${call("get_ticket", "{ id: 7 }")}; return ticket.minutes + ${n};`,
};

export const listThenCalls = (calls) => ({
  answer: minutes(Array.from({ length: calls }, (_, index) => ticket(index % 50))),
  script: (call, n) => `const list = await ${call("list_tickets", "{}")};
    let sum = ${n};
    for (let i = 0; i < ${calls}; i++) {
      const ticket = await ${call("get_ticket", "{ id: list.tickets[i % 50].id }")};
      sum += ticket.minutes;
    }
    return sum;`,
});

export const bigResult = (megabytes) => ({
  answer: minutes(tools.export_tickets({ megabytes }).tickets.filter((each) => each.status === "open")),
  script: (call, n) => `const all = await ${call("export_tickets", `{ megabytes: ${megabytes} }`)};
    return all.tickets.filter((t) => t.status === "open").reduce((sum, t) => sum + t.minutes, ${n});`,
});

export const threeSlowCalls = {
  answer: 3,
  script: (call, n) => `let sum = ${n};
    for (const id of [0, 1, 2]) sum += (await ${call("slow_ticket", "{ id }")}).minutes;
    return sum;`,
};
