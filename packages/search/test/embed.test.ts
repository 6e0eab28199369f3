import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { embedTopics, found, HELP_DESK, meaningIndex, temporaryFolder } from "./catalogue.js";

afterEach(() => vi.useRealTimers());

describe("embed", () => {
  test("finds a tool by meaning", async () => {
    const { index, logs } = meaningIndex({ embed: embedTopics });
    await index.settled();
    expect(await index.search("give the money back", 1)).toEqual({ hits: [{ key: "refund_invoice", score: 0.97 }] });
    expect(logs).toEqual({ info: ["Embedded 5 of 5 search entries"], warn: [] });
  });

  test("lets words choose between tools of one meaning, and finds nothing for nonsense", async () => {
    const { index } = meaningIndex({ embed: async (texts) => embedTopics(texts).map((row) => Float64Array.from(row)) });
    await index.settled();
    expect((await found(index, "close a complaint"))[0]).toBe("close_ticket");
    expect(await found(index, "xyzzy")).toEqual([]);
  });

  test("works with a model whose cosines are all high", async () => {
    const { index } = meaningIndex({ embed: (texts) => embedTopics(texts).map((row) => [...row, 3]) });
    await index.settled();
    expect(await found(index, "money")).toEqual(["refund_invoice"]);
    expect(await found(index, "xyzzy")).toEqual([]);
  });

  test("filters before it cuts the list", async () => {
    const many = Array.from({ length: 300 }, (_, n) => ({ name: `refund_${n}` }));
    const { index } = meaningIndex({ embed: embedTopics }, many);
    await index.settled();
    expect(await found(index, "money", (key) => key === "refund_299")).toEqual(["refund_299"]);
  });

  test("embeds only what is added, and forgets what is removed", async () => {
    const embed = vi.fn(embedTopics);
    const { index } = meaningIndex({ embed });
    await index.settled();
    embed.mockClear();
    index.add("repay", { name: "repay", description: "Refund an order" });
    for (const { name } of HELP_DESK) index.remove(name);
    await index.settled();
    expect(await found(index, "money")).toEqual(["repay"]);
    expect(embed.mock.calls).toEqual([[["repay: Refund an order"]], [["money"]]]);
  });

  test("drops the vector of a tool that is removed while it is embedded", async () => {
    const { index } = meaningIndex({
      embed(texts) {
        if (texts.some((text) => text.startsWith("refund"))) index.remove("refund_invoice");
        return embedTopics(texts);
      },
    });
    await index.settled();
    expect(await index.search("money", 5)).toEqual({ hits: [] });
  });

  test("serves words while it waits, and closes without waiting", async () => {
    vi.useFakeTimers();
    const { index } = meaningIndex({ embed: () => new Promise(() => {}) });
    const ranking = index.search("refund", 1);
    await vi.advanceTimersByTimeAsync(500);
    expect(await ranking).toMatchObject({
      hits: [{ key: "refund_invoice" }],
      degraded: expect.stringContaining("still loading"),
    });
    await index.close();
    expect(vi.getTimerCount()).toBe(0);
  });

  test("gives up on a query that is not answered", async () => {
    const { index } = meaningIndex({
      embed: (texts) => (texts[0] === "refund" ? new Promise(() => {}) : embedTopics(texts)),
    });
    await index.settled();
    vi.useFakeTimers();
    const ranking = index.search("refund", 1);
    await vi.advanceTimersByTimeAsync(5_000);
    expect(await ranking).toMatchObject({
      hits: [{ key: "refund_invoice" }],
      degraded: expect.stringContaining("within 5 s"),
    });
    expect(await found(index, "money")).toEqual(["refund_invoice"]);
  });

  test.each([
    ["something other than an array", () => undefined],
    ["1 vector(s) for 4 text(s)", () => [[1]]],
    ["not a list of finite numbers", (texts) => texts.map(() => 1)],
    ["not a list of finite numbers", (texts) => texts.map(() => [])],
    ["not a list of finite numbers", (texts) => texts.map(() => [Number.NaN])],
    ["not a list of finite numbers", (texts) => texts.map(() => ["1"])],
    ["vectors of both 4 and 5 numbers", (texts) => texts.map(() => texts.map(() => 1))],
  ])("serves words when it returns %s", async (problem, embed) => {
    const { index } = meaningIndex({ embed });
    await index.settled();
    expect(await index.search("refund", 1)).toMatchObject({
      hits: [{ key: "refund_invoice" }],
      degraded: expect.stringContaining(problem),
    });
  });

  test("logs a failure's text once, keeps it from clients, and recovers", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const embed = vi.fn().mockRejectedValue(new Error("key sk-1 is refused"));
    const { index, logs } = meaningIndex({ embed });
    await index.settled();
    vi.setSystemTime(Date.now() + 1_000);
    const { degraded } = await index.search("money", 1);
    await index.settled();
    expect(degraded).toBe(
      "Search is ranking by words alone. embedding.embed failed. Its error is in the server's log.",
    );
    expect(logs.warn).toEqual([`${degraded} (key sk-1 is refused)`]);

    embed.mockImplementation(embedTopics);
    await index.search("money", 1);
    expect(embed).toHaveBeenCalledTimes(2);
    vi.setSystemTime(Date.now() + 2_000);
    await index.search("money", 1);
    await index.settled();
    expect(await found(index, "money")).toEqual(["refund_invoice"]);
  });
});

describe("the vector cache", () => {
  /** Starts a server, and returns how many tools it had to embed. */
  async function start(options, documents = HELP_DESK, model = embedTopics) {
    let embedded = 0;
    const embed = (texts) => {
      embedded += texts.filter((text) => text.includes(":")).length;
      return model(texts);
    };
    const { index, logs } = meaningIndex({ embed, ...options }, documents);
    await index.settled();
    expect(await found(index, "money")).toEqual(["refund_invoice"]);
    expect(logs.warn).toEqual([]);
    return embedded;
  }
  const filesIn = (folder) =>
    readdirSync(folder, { recursive: true })
      .filter((name) => name.endsWith(".vectors"))
      .map((name) => join(folder, name));

  test("keeps vectors by model and text", async () => {
    const cacheDir = temporaryFolder();
    expect(await start({ cacheDir })).toBe(5);
    expect(await start({ cacheDir })).toBe(0);
    expect(await start({ cacheDir }, HELP_DESK.with(0, { name: "search_tickets", description: "Reworded" }))).toBe(1);
    expect(await start({ cacheDir, modelName: "other/model" })).toBe(5);
  });

  test("notices another model behind the same name", async () => {
    const cacheDir = temporaryFolder();
    await start({ cacheDir });
    expect(await start({ cacheDir }, HELP_DESK, (texts) => embedTopics(texts).map((row) => row.reverse()))).toBe(5);
  });

  test.each([
    ["cut short", (bytes) => bytes.subarray(0, -4)],
    ["empty", () => ""],
    ["changed in one byte", (bytes) => bytes.with(-1, bytes.at(-1) ^ 1)],
  ])("replaces a file that is %s", async (_, damage) => {
    const cacheDir = temporaryFolder();
    await start({ cacheDir });
    const [file] = filesIn(cacheDir);
    writeFileSync(file, damage(readFileSync(file)));
    expect(await start({ cacheDir })).toBe(5);
    expect(await start({ cacheDir })).toBe(0);
    expect(filesIn(cacheDir)).toHaveLength(1);
  });

  test("loses nothing when servers write and merge at once", async () => {
    const cacheDir = temporaryFolder();
    const own = Array.from({ length: 20 }, (_, n) => ({ name: `tool_${n}` }));
    await Promise.all(own.map((document) => start({ cacheDir }, [HELP_DESK[3], document])));
    await Promise.all([1, 2].map(() => start({ cacheDir }, [HELP_DESK[3], ...own])));
    expect(await start({ cacheDir }, [HELP_DESK[3], ...own])).toBe(0);
    expect(filesIn(cacheDir).length).toBeLessThan(17);
  });

  test("is done without when it cannot be written", async () => {
    const cacheDir = join(temporaryFolder(), "a-file");
    writeFileSync(cacheDir, "");
    const { index, logs } = meaningIndex({ embed: embedTopics, cacheDir });
    await index.settled();
    expect(await found(index, "money")).toEqual(["refund_invoice"]);
    expect(logs.warn).toEqual([expect.stringContaining("Point embedding.cacheDir at a writable folder")]);
  });
});

test("bundled for a browser, words and embed work and the model says that it cannot", async () => {
  const { build } = await import("esbuild");
  const contents = `
    import { createIndex } from "#search";
    for (const embed of [undefined, (texts) => texts.map((text) => (/refund|money/.test(text) ? [1, 0] : [0, 1]))]) {
      const meaning = { modelName: "m", cacheDir: ".", useHNSW: true, embed, log() {} };
      const index = createIndex({ language: "en", synonyms: false, meaning });
      index.add(1, { name: "refund_invoice" });
      await index.settled();
      const { hits, degraded } = await index.search(embed ? "money" : "invoices", 5);
      console.log(hits.length, degraded);
    }`;
  const stdin = { contents, resolveDir: import.meta.dirname };
  const { outputFiles } = await build({ stdin, bundle: true, platform: "browser", format: "esm", write: false });
  const output = execFileSync(process.execPath, ["--input-type=module"], {
    input: outputFiles[0].text,
    encoding: "utf8",
  });
  expect(output).toMatch(
    /^1 Search is ranking by words alone. The embedding model runs only on Node.*\n1 undefined\n$/,
  );
});
