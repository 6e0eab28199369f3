import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { embedTopics, HELP_DESK, indexOf, meaningIndex, temporaryFolder } from "./catalogue.js";

const ranked = async (index, query, lessons?, accept?) =>
  (await index.search(query, 5, accept, lessons)).hits.map(({ key }) => key);

test("a query that nearly repeats a lesson finds its tool first, by words that no tool has too", async () => {
  const lessons = [{ key: "close_ticket", query: "wrap up the support case" }];
  expect(await ranked(indexOf(HELP_DESK), "wrapping up cases")).toEqual([]);
  expect(await ranked(indexOf(HELP_DESK), "wrapping up cases", lessons)).toEqual(["close_ticket"]);
});

test("a faint likeness orders tools that have a history, and passes none that has not", async () => {
  const index = indexOf(["a", "b", "c"].map((name) => ({ name, description: "Send a message" })));
  const lessons = [{ key: "c", query: "message the night shift about lunch" }];
  expect(await ranked(index, "send a message at night", lessons)).toEqual(["a", "b", "c"]);
  lessons.push({ key: "a", query: "fax" });
  expect(await ranked(index, "send a message at night", lessons)).toEqual(["c", "b", "a"]);
});

test("a tool's name still comes first", async () => {
  const lessons = [{ key: "search_tickets", query: "close_ticket" }];
  expect(await ranked(indexOf(HELP_DESK), "close_ticket", lessons)).toEqual(["close_ticket", "search_tickets"]);
});

test("lessons for a tool that is refused or gone change nothing, not even a score", async () => {
  const index = indexOf(HELP_DESK);
  const accept = (key) => key !== "search_tickets";
  const lessons = ["search_tickets", "gone"].map((key) => ({ key, query: "ticket" }));
  expect(await index.search("ticket", 5, accept, lessons)).toEqual(await index.search("ticket", 5, accept));
});

test("unless a lesson is nearly repeated, every tool without a history keeps its place and score", async () => {
  const words = fc.subarray(["close", "ticket", "refund", "customer", "report", "search"], { minLength: 1 });
  const padding = "alpha bravo delta gamma kappa omega sigma theta";
  const lesson = fc.record({
    key: fc.constantFrom(...HELP_DESK.map(({ name }) => name)),
    query: words.map((list) => `${list.join(" ")} ${padding}`),
  });
  const index = indexOf(HELP_DESK);
  const keepsPlaces = async (query, lessons) => {
    const untaught = async (given?) =>
      (await index.search(`${query.join(" ")} please`, 3, undefined, given)).hits.map((hit) =>
        lessons.some(({ key }) => key === hit.key) ? hit.score : hit,
      );
    expect(await untaught(lessons)).toEqual(await untaught());
  };
  await fc.assert(fc.asyncProperty(words, fc.array(lesson, { maxLength: 4 }), keepsPlaces), { seed: 1 });
});

test("a lesson counts by its meaning, and is not written to the vector cache", async () => {
  const cacheDir = temporaryFolder();
  const { index } = meaningIndex({ embed: embedTopics, cacheDir });
  await index.settled();
  const lessons = [{ key: "search_tickets", query: "shopper" }];
  expect((await ranked(index, "money")).slice(0, 2)).not.toContain("search_tickets");
  expect((await ranked(index, "money", [{ key: "search_tickets", query: "refunded" }]))[0]).toBe("search_tickets");
  expect((await ranked(index, "money", lessons))[0]).toBe("refund_invoice");
  index.add("late", { name: "late" });
  await index.settled();
  const files = readdirSync(cacheDir, { recursive: true, encoding: "utf8" }).filter((name) =>
    name.endsWith(".vectors"),
  );
  const cached = files.map((name) => readFileSync(join(cacheDir, name), "latin1")).join();
  expect(cached).toContain("late:");
  expect(cached).not.toMatch(/shopper|refunded/);
});
