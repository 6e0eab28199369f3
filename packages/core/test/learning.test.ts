import { join } from "node:path";
import { createCodeCall } from "codecall/core";
import { sqliteStore } from "codecall/stores";
import { expect, onTestFinished, test, vi } from "vitest";
import { temporaryFolder } from "../../search/test/catalogue.js";
import { failureOf, shared, start } from "./harness.js";

const tool = (description, execute = () => "done") => ({ description, execute });
const tools = {
  close_ticket: tool("Close a ticket"),
  archive_case: tool("Close a ticket, and store it for the auditors"),
  break_ticket: tool("Close a ticket badly, and leave it in pieces", () => Promise.reject(new Error("no"))),
  refund: tool("Refund an invoice"),
};
const setup = (learn, more = {}) => ({ engine: "quickjs", tools, embedding: { learn }, ...more });
const QUERY = "close a ticket";

function as({ codeCall }, caller?) {
  const search = async (...queries) => (await codeCall.search({ queries }, { caller })).tools.map(({ name }) => name);
  const invoke = (name) => codeCall.invoke({ tool: name, input: {} }, { caller });
  return {
    search,
    invoke,
    first: async () => (await search(QUERY))[0],
    teach: async (name = "archive_case", query = QUERY) => (await search(query), invoke(name)),
  };
}

/** A store with the three methods that an app's own has. */
function ownStore() {
  const records = new Map();
  return {
    records,
    learned: () => [...records.values()].flatMap(({ learned }) => learned || []),
    claim: async (key) => ({ ...records.get(key) }),
    write: async (key, _lease, fields) => Boolean(records.set(key, { ...records.get(key), ...fields })),
    release: async () => {},
  };
}

const engine = shared(setup(true));

test("a call of a tool that a search showed puts it first, for that caller alone and until it is forgotten", async () => {
  const opened = await engine();
  const [ann, bob, cy] = ["ann", "bob", "cy"].map((name) => as(opened, name));
  expect(await ann.first()).toBe("close_ticket");
  await Promise.all([ann.teach(), cy.teach()]);
  expect([await ann.first(), await bob.first()]).toEqual(["archive_case", "close_ticket"]);
  await opened.codeCall.forgetSearches("ann");
  expect([await ann.first(), await cy.first()]).toEqual(["close_ticket", "archive_case"]);
  await opened.codeCall.forgetSearches();
  expect(await cy.first()).toBe("close_ticket");
  await expect(opened.codeCall.forgetSearches({ caller: "ann" })).rejects.toThrow("takes a caller as a string");
});

test("a script's calls teach too, each tool the query that suited it best", async () => {
  const store = ownStore();
  const opened = await start(setup(true, { runs: { store } }));
  await as(opened, "di").search("refund an invoice", "ticket for auditors, refund");
  await opened.execute(`await callTool("refund"); await callTool("archive_case")`, {}, { caller: "di" });
  await opened.codeCall.close();
  expect(JSON.parse(store.learned()[0].slice(2))).toMatchObject([
    { tool: "archive_case", query: "ticket for auditors, refund" },
    { tool: "refund", query: "refund an invoice" },
  ]);
});

test("a failed call, a tool that was not shown, another's search and an old one teach nothing", async () => {
  const opened = await engine();
  const ed = as(opened, "ed");
  const before = await ed.search(QUERY);
  expect(before).toContain("break_ticket");
  await Promise.all([ed.invoke("break_ticket"), ed.invoke("refund"), as(opened, "flo").invoke("archive_case")]);
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 31 * 60_000 });
  onTestFinished(() => void vi.useRealTimers());
  await ed.invoke("archive_case");
  expect([await ed.search(QUERY), await as(opened, "flo").search(QUERY)]).toEqual([before, before]);
});

test("it is off by default, and takes only its three values", async () => {
  const store = ownStore();
  const user = as(await start(setup(undefined, { runs: { store } })));
  await user.teach();
  expect([await user.first(), store.learned()]).toEqual(["close_ticket", []]);
  expect((await failureOf(createCodeCall({ embedding: { learn: "all" } }))).message).toContain("shared");
});

test("shared lessons serve everyone, outlast a restart in SQLite, and go with the caller who taught them", async () => {
  const store = sqliteStore(join(temporaryFolder(), "runs.db"));
  onTestFinished(() => store.close());
  const first = await start(setup("shared", { runs: { store } }));
  await as(first, "ann").teach();
  await first.codeCall.close();
  const second = await start(setup("shared", { runs: { store } }));
  await second.codeCall.forgetSearches("bob");
  expect(await as(second, "bob").first()).toBe("archive_case");
  await second.codeCall.forgetSearches("ann");
  expect(await as(second, "bob").first()).toBe("close_ticket");
});

test("a record in an app's own store has a version and bounds, and a store's fault fails no search", async () => {
  const store = ownStore();
  const opened = await start(setup(true, { runs: { store } }));
  const ann = as(opened, "ann");
  for (let n = 1; n <= 10; n++) await ann.teach("refund", `refund ${n}`);
  await ann.first();
  const [version, json] = store.learned()[0].split("\n");
  expect([
    version,
    JSON.parse(json)
      .map(({ query }) => query.slice(7))
      .join(),
  ]).toEqual(["1", "10,9,8,7,6,5,4,3"]);
  await expect(opened.codeCall.forgetSearches()).rejects.toThrow("Name the caller");

  const [record] = [...store.records.values()].filter(({ learned }) => learned);
  const entry = (tool, at = Date.now()) => ({ tool, query: QUERY, by: JSON.parse(json)[0].by, at });
  record.learned = `1\n${JSON.stringify([entry("archive_case", Date.now() - 91 * 86_400_000)])}`;
  expect(await ann.first()).toBe("close_ticket");
  record.learned = `1\n${JSON.stringify(Array.from({ length: 250 }, (_, n) => entry(`t${n}`)))}`;
  await ann.teach();
  expect(await ann.first()).toBe("archive_case");
  expect(JSON.parse(store.learned()[0].slice(2))).toHaveLength(250);

  for (const each of store.records.values()) each.learned &&= "2\nof a later release";
  await ann.teach();
  expect([await ann.first(), store.learned()]).toEqual(["close_ticket", ["2\nof a later release"]]);
  store.claim = () => Promise.reject(new Error("down"));
  expect(await ann.first()).toBe("close_ticket");
  expect(opened.logs).toContainEqual(expect.objectContaining({ message: "Search goes on without learning from use" }));
});
