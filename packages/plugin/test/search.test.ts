import { z } from "codecall/host";
import { describe, expect, test } from "vitest";
import { shared, signedIn, start } from "./harness.js";
import { appOf, namesOf, stub } from "./stubs.js";

const engine = "quickjs";
const tools = [
  stub("list_tickets", { description: "List the tickets in a queue", inputSchema: { assignee: z.string() } }),
  stub("closeTicket", { description: "Close a ticket" }),
  stub("create_account", { description: "Create an account" }),
  stub("cancel-order", { description: "Отменить заказ" }),
  stub("monthly_report", {
    description: "Build a report",
    tags: ["finance"],
    examples: [{ description: "Figures for a quarter", input: { region: "Lapland" } }],
  }),
];
const server = { apps: [appOf("billing", { tools: [stub("refund_invoice", { description: "Refund an invoice" })] })] };

describe("codecall:search", () => {
  const desk = shared({ engine, tools, server });
  const first = async (query) => (await (await desk()).search([query])).tools[0]?.name;

  test("merges its queries: each tool once, best first, with its best score", async () => {
    const { search } = await desk();
    const queries = ["invoice", "refund_invoice", "close a ticket now"];
    expect(await search(queries, { topK: 1 })).toEqual({
      tools: [
        {
          name: "refund_invoice",
          appId: "billing",
          description: "Refund an invoice",
          relevanceScore: 1,
          matchedQueries: ["invoice", "refund_invoice"],
        },
        {
          name: "closeTicket",
          appId: "desk",
          description: "Close a ticket",
          relevanceScore: expect.toSatisfy((score) => score > 0.1 && score < 1),
          matchedQueries: ["close a ticket now"],
        },
      ],
      warnings: [],
      totalAvailableTools: 6,
    });
  });

  test.each([
    ["a part of a name", "monthly", "monthly_report"],
    ["a description", "queue", "list_tickets"],
    ["a tag", "finance", "monthly_report"],
    ["an input's name", "assignee", "list_tickets"],
    ["an example's description", "quarter", "monthly_report"],
    ["an example's input", "Lapland", "monthly_report"],
    ["synonyms", "add client", "create_account"],
    ["another form of a word", "closing tickets", "closeTicket"],
    ["camelCase", "listTickets", "list_tickets"],
    ["another alphabet", "отменить заказ", "cancel-order"],
  ])("finds a tool by %s", async (_, query, name) => {
    expect(await first(query)).toBe(name);
  });

  test("counts what fell under minRelevanceScore in each query's top K, those that scored nothing too", async () => {
    const { search } = await desk();
    const warning = (count, min) => [
      { type: "low_relevance", message: `${count} result(s) filtered due to relevance below ${min}` },
    ];
    expect((await search(["finance", "invoice"])).warnings).toEqual(warning(10, 0.1));
    expect((await search(["finance"], { topK: 3 })).warnings).toEqual(warning(2, 0.1));
    expect((await search(["finance"], { minRelevanceScore: 0 })).warnings).toEqual([]);
    const strict = await search(["closeTicket"], { minRelevanceScore: 1 });
    expect([namesOf(strict.tools), strict.warnings]).toEqual([["closeTicket"], warning(5, 1)]);
  });

  test("narrows by app, and says where it found nothing", async () => {
    const { search } = await desk();
    expect(namesOf((await search(["ticket", "invoice"], { appIds: ["billing"] })).tools)).toEqual(["refund_invoice"]);
    expect(await search(["ticket", "queue"], { appIds: ["billing", "crm"] })).toEqual({
      tools: [],
      warnings: [{ type: "no_results", message: "No tools found for queries: ticket, queue in apps: billing, crm" }],
      totalAvailableTools: 6,
    });
  });

  test("leaves out excluded tools before it cuts, and names those it does not have", async () => {
    const { search } = await desk();
    const found = await search(["close ticket"], { topK: 1, minRelevanceScore: 0, excludeToolNames: ["closeTicket"] });
    expect(namesOf(found.tools)).toEqual(["list_tickets"]);
    expect((await search(["zzzz"], { excludeToolNames: ["gone", "closeTicket", "lost"] })).warnings).toEqual([
      {
        type: "excluded_tool_not_found",
        message: "Excluded tools not found: gone, lost",
        affectedTools: ["gone", "lost"],
      },
      { type: "no_results", message: "No tools found for queries: zzzz" },
    ]);
  });

  test.each([
    { queries: [] },
    { queries: "ticket" },
    { queries: ["t"] },
    { queries: Array(11).fill("ticket") },
    { queries: ["ticket"], topK: 51 },
    { queries: ["ticket"], minRelevanceScore: 2 },
  ])("refuses %j", async (input) => {
    await expect((await desk()).call("search", input)).rejects.toMatchObject({ code: "INVALID_INPUT" });
  });
});

test("finds a server's only tool, and names the apps under full when it finds nothing", async () => {
  const { search } = await start({ engine, tools: [tools[1]], vm: { preset: "full" } });
  expect(namesOf((await search(["ticket"])).tools)).toEqual(["closeTicket"]);
  expect((await search(["zzzz"])).warnings).toEqual([
    { type: "no_results", message: "No tools found for queries: zzzz. Apps with tools: desk" },
  ]);
});

test("a tool that a caller lacks sways none of that caller's scores, whoever searched before", async () => {
  const guarded = stub("audit_queue", { description: "Audit a queue", authorities: { roles: { any: ["admin"] } } });
  const { search, server } = await start({ engine, tools: [...tools, guarded] });
  const asAdmin = await search(["audit queue"], {}, signedIn("root", { roles: ["admin"] }));
  expect(asAdmin.tools[0].name).toBe("audit_queue");
  const withheld = await search(["audit queue"], {}, signedIn("ann"));
  server.scope.tools.remove("audit_queue");
  expect(withheld).toEqual(await search(["audit queue"], {}, signedIn("ann")));
  expect(namesOf(withheld.tools)).toEqual(["list_tickets"]);
});

describe("the options of search", () => {
  const namesFor = async (options, ...queries) => {
    const { search } = await start({ engine, tools, ...options });
    return Promise.all(queries.map(async (query) => namesOf((await search([query])).tools)));
  };

  test("topK is the default number of results, and synonymExpansion: false turns synonyms off", async () => {
    const found = await namesFor({ topK: 1, embedding: { synonymExpansion: false } }, "ticket", "client");
    expect(found).toEqual([["closeTicket"], []]);
  });

  test("so does enabled: false, and language chooses the stemmer", async () => {
    const embedding = { language: "ru", synonymExpansion: { enabled: false } };
    expect(await namesFor({ embedding }, "client", "заказы")).toEqual([[], ["cancel-order"]]);
  });

  test("synonyms can be added, replaced and capped", async () => {
    const additionalSynonyms = [["dossier", "report", "queue"]];
    const synonymExpansion = { additionalSynonyms, replaceDefaults: true, maxExpansionsPerTerm: 1 };
    expect(await namesFor({ embedding: { synonymExpansion } }, "dossier", "client")).toEqual([["monthly_report"], []]);
  });

  test("embeddings find a tool by meaning; while they fail, words serve, uncached and with a warning", async () => {
    let down = false;
    const embed = (texts) => {
      if (down) throw new Error("offline");
      return texts.map((text) => (/refund|money/i.test(text) ? [1, 0] : [0, 1]));
    };
    const { search, call } = await start({ engine, tools, server, embedding: { embed } });
    await expect
      .poll(async () => (await search(["money back"])).tools[0]?.name, { timeout: 20_000 })
      .toBe("refund_invoice");
    down = true;
    await search(["invoice"]);
    const { structuredContent, _meta } = await call("search", { queries: ["invoice"] });
    expect(namesOf(structuredContent.tools)).toEqual(["refund_invoice"]);
    expect(structuredContent.warnings.at(-1).type).toBe("embeddings_unavailable");
    expect(_meta).toBeUndefined();
  });
});
