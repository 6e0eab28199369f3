import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LANGUAGES } from "#search";
import { found, HELP_DESK, indexOf, SYNONYMS } from "./catalogue.js";

const named = (...names) => names.map((name) => ({ name }));
const described = (...descriptions) => descriptions.map((description, at) => ({ name: `t${at}`, description }));

describe("ranking", () => {
  test.each([
    ["close ticket", ["close_ticket"], "half a match is weak beside a whole one"],
    ["closing tickets", ["close_ticket"], "words are stemmed"],
    ["closeTicket", ["close_ticket"], "camelCase is split"],
    ["please refund this invoice for me", ["refund_invoice"], "stop words are no evidence"],
    ["add client", ["create_customer"], "both words have synonyms"],
    ["analytics", ["export_report"], "tags are indexed"],
    ["quarter", ["export_report"], "examples are indexed"],
    ["emea", ["export_report"], "so are their inputs"],
    ["give the money back", [], "no word matches"],
    ["xyzzy plugh", [], "nonsense matches nothing"],
    ["?!", [], "there is no word"],
    ["", [], "there is no query"],
  ])("%j finds %j: %s", async (query, names) => {
    expect(await found(indexOf(HELP_DESK), query)).toEqual(names);
  });

  test("keeps partial matches when no tool answers the whole query", async () => {
    const names = await found(indexOf(HELP_DESK), "refund the angry customer in Lisbon");
    expect(names.toSorted()).toEqual(["create_customer", "refund_invoice"]);
  });

  test("searches a catalogue of one", async () => {
    expect(await found(indexOf([HELP_DESK[1]]), "tickets")).toEqual(["close_ticket"]);
  });

  test("weighs a name over a description over a parameter", async () => {
    const index = indexOf([
      { name: "alpha", description: "Does work", schema: { properties: { weather: {} } } },
      { name: "beta", description: "Does weather" },
      { name: "weather_now", description: "Does work" },
    ]);
    expect((await index.search("weather", 5)).hits.map((hit) => hit.key)).toEqual(["weather_now", "beta", "alpha"]);
  });

  test("lets a stop word choose between names, but not find one", async () => {
    const index = indexOf(named("scroll_down", "scroll_up", "back_up"));
    expect(await found(index, "scroll the page up")).toEqual(["scroll_up", "scroll_down"]);
  });

  test.each([
    ["github", "syncGitHubStars"],
    ["GitHub", "github_stars"],
    ["log in now", "login_form"],
    ["url", "listURLs"],
    ["http", "parseHTTPResponse"],
    ["crypto", "cryptocurrency_prices"],
    ["plant", "powerplant_output"],
    ["adding", "add_row"],
  ])("%j finds %s", async (query, name) => {
    expect(await found(indexOf(named(name, "other_thing"), { synonyms: false }), query)).toEqual([name]);
  });

  test("applies a filter before it cuts the list", async () => {
    const index = indexOf([
      ...named(...Array.from({ length: 300 }, (_, n) => `ticket_${n}`)),
      ...described("A ticket"),
    ]);
    expect(await found(index, "ticket", (key) => key === "t0")).toEqual(["t0"]);
    expect(await found(index, "ticket_7", (key) => key === "t0")).toEqual(["t0"]);
  });
});

describe("the operations of an API", () => {
  const notes = "Needs a token with write access. Results are paged, sorted and cached. ".repeat(5);
  const api = [
    { name: "git.labels_list_for_issue", description: "List issue labels\n\nLists the labels of an issue." },
    { name: "git.issue_types_create", description: `Create an issue type\n\nCreates a type for issues. ${notes}` },
    { name: "git.issues_create", description: `Create an issue\n\n${notes}` },
    { name: "git.issues_list", description: `List issues\n\n${notes}` },
    { name: "git.GetUsers", description: '<p>Returns <a href="/docs/avatars">users</a>.</p>' },
    { name: "git.GetUser", description: "Returns a [user](https://example.com/avatars)." },
  ];

  test.each([
    ["create an issue", "git.issues_create", "a general operation beats a narrow one that repeats its words"],
    ["new ticket", "git.issues_create", "by synonyms too"],
    ["create an issue type", "git.issue_types_create", "the narrow one wins when it is asked for"],
    ["fetch users", "git.GetUsers", "a plural asks for the plural"],
    ["fetch a user", "git.GetUser", "and a singular for the singular"],
    ["avatars href", undefined, "markup and the addresses of links are not words"],
  ])("%j finds %s first: %s", async (query, name) => {
    expect((await found(indexOf(api), query))[0]).toBe(name);
  });

  test("a title that is the query hides no other tool that answers all of it", async () => {
    expect(await found(indexOf(api), "create an issue")).toContain("git.issue_types_create");
  });
});

describe("a query that is a name", () => {
  const siblings = [
    { name: "get_user_profile", description: "Get user. Get a user. Gets the user." },
    ...named("getUser", "crm.get_user", "get_user", "it", "+"),
  ];

  test("puts it first, then its other spellings, then the same name in an app", async () => {
    expect(await found(indexOf(siblings), "get_user")).toEqual([
      "get_user",
      "getUser",
      "crm.get_user",
      "get_user_profile",
    ]);
  });

  test.each(["getUser", "crm.get_user", "it", "+"])("scores %j as 1", async (name) => {
    expect((await indexOf(siblings).search(name, 1)).hits).toEqual([{ key: name, score: 1 }]);
  });
});

describe("typos", () => {
  test.each(["invoce", "invoicce", "invoise", "invocie", "nivoice", "onvoice", "invoces"])(
    "corrects %s",
    async (typo) => {
      expect(await found(indexOf(HELP_DESK), typo)).toEqual(["refund_invoice"]);
    },
  );

  test.each([
    ["horse", ["t0"], "it is in the catalogue"],
    ["hxrsx", [], "two letters are wrong"],
    ["back", [], "it is short"],
    ["lorem ipsum dolor", [], "the rest resembles nothing"],
  ])("leaves %j alone, finding %j: %s", async (query, names) => {
    expect(await found(indexOf(described("horse", "house", "bank", "color")), query)).toEqual(names);
  });
});

describe("schemas", () => {
  const cyclic = { properties: { needle: {} } };
  cyclic.properties.self = cyclic;

  test.each([
    ["a nested property", { properties: { rows: { items: { properties: { needleId: {} } } } } }],
    ["an enum value", { properties: { kind: { anyOf: [{ enum: [1, null, "needle"] }] } } }],
    ["a definition", { $defs: { Row: { description: "The needle" } } }],
    ["a schema that contains itself", cyclic],
    ["a malformed schema", { description: 4, enum: "x", items: [null], anyOf: 1, properties: { needle: null } }],
  ])("indexes %s", async (_, schema) => {
    expect(await found(indexOf([{ name: "tool", schema }]), "needle")).toEqual(["tool"]);
  });

  test("takes a schema of any depth", async () => {
    let schema = {};
    for (let depth = 0; depth < 50_000; depth++) schema = { properties: { needle: schema } };
    expect(await found(indexOf([{ name: "tool", schema }]), "needle")).toEqual(["tool"]);
  });
});

describe("languages", () => {
  test.each([
    ["de", "Rechnungen", "Eine Rechnung erstatten"],
    ["de", "Suche", "Kunden suchen"],
    ["fr", "don", "Faire un don"],
    ["de", "Rechnung", "Kundenrechnung drucken"],
    ["es", "configuraciones", "Cambiar la configuración"],
    ["fr", "chevaux", "Vendre un cheval"],
    ["it", "case", "Vendere una casa"],
    ["nl", "boeken", "Een boek lenen"],
    ["no", "bilene", "Selg en bil"],
    ["pt", "casas", "Vender uma casa"],
    ["ru", "заявки", "Закрыть заявку"],
    ["sv", "bilarna", "Sälj en bil"],
    ["uk", "мови", "Змінити мову"],
    ["en", "закрыть заявку", "Закрыть заявку клиента"],
    ["en", "CAFE", "Find a café"],
    ["en", "cafe\u0301", "Find a cafe"],
    ["es", "configuracion", "Cambiar la configuración"],
    ["en", "STRASSE", "Straße suchen"],
    ["en", "istanbul", "İSTANBUL"],
    ["en", "οδος", "ΟΔΌΣ"],
    ["en", "ｐｄｆ", "读取PDF文件"],
    ["en", "天气", "查询城市的天气预报"],
    ["zh", "买票", "查询火车票"],
    ["ja", "チケットを閉じる", "サポートチケットをクローズします"],
    ["ko", "날씨", "오늘의 날씨를 조회합니다"],
    ["en", "อากาศ", "พยากรณ์อากาศวันนี้"],
    ["en", "टिकट", "टिकट बंद करें"],
  ])("in %s, %j finds %j", async (language, query, description) => {
    expect(await found(indexOf(described(description, "Send 邮件 メール 메일"), { language }), query)).toEqual(["t0"]);
  });

  test("stems by the chosen language only", async () => {
    expect(await found(indexOf(described("Selg en bil")), "bilene")).toEqual([]);
  });

  test("names the languages when given another", () => {
    expect(() => indexOf([], { language: "constructor" })).toThrow(/Unknown search language "constructor".*en, de/);
  });

  test.each(LANGUAGES)("%s finds any text by itself, with scores from 0 to 1", async (language) => {
    const texts = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.stringMatching(/^[a-zà-ÿа-яءا-ي ]{1,20}$/));
    const index = indexOf(HELP_DESK, { language });
    const findsItself = async (text) => {
      index.add("key", { name: text, description: text });
      const { hits } = await index.search(text, 5);
      expect(hits[0].key).toBe("key");
      expect(hits.filter(({ score }) => !(score > 0 && score <= 1))).toEqual([]);
    };
    await fc.assert(fc.asyncProperty(texts, findsItself), { seed: 1, numRuns: 40 });
  });

  test("the inlined stemmers carry their licence", () => {
    const bundle = readFileSync(new URL("../../../dist/search/src/words/natural.js", import.meta.url), "utf8");
    expect(bundle.slice(0, 400)).toMatch(/Copyright.*Chris Umbel[^]*Permission is hereby granted/);
  });
});

describe("synonyms", () => {
  const search = (synonyms, query, ...words) =>
    found(indexOf(described(...words), { synonyms: synonyms && { ...SYNONYMS, ...synonyms } }), query);

  test.each([
    ["add", "create new insert make append"],
    ["client", "user account member profile identity"],
    ["bug", "task ticket issue story epic"],
  ])("%s matches %s", async (query, words) => {
    expect(await search({}, query, ...words.split(" "))).toEqual(["t0", "t1", "t2", "t3", "t4"]);
  });

  test("count for less than the word itself, however many a tool has", async () => {
    expect(await search({}, "bug", "task ticket issue", "bug alpha beta")).toEqual(["t1", "t0"]);
  });

  test("can be turned off", async () => {
    expect(await search(false, "bug", "ticket")).toEqual([]);
  });

  test("can be added to, or replaced", async () => {
    const additionalSynonyms = [["Bugs", "glitch"]];
    expect(await search({ additionalSynonyms }, "bug", "task", "glitches")).toEqual(["t1", "t0"]);
    expect(await search({ additionalSynonyms, replaceDefaults: true }, "bug", "task", "glitches")).toEqual(["t1"]);
  });

  test("are capped per word, the operator's first", async () => {
    const options = { additionalSynonyms: [["bug", "glitch"]], maxExpansionsPerTerm: 2 };
    expect(await search(options, "bug", "glitch", "task", "ticket")).toEqual(["t0", "t1"]);
  });

  test.each([
    ["pr", "Open a pull request"],
    ["pull requests", "Open a PR"],
    ["工单", "Open a case"],
    ["case", "关闭工单"],
  ])("may be phrases: %j finds %j", async (query, description) => {
    const additionalSynonyms = [
      ["pr", "pull request"],
      ["case", "工单"],
      ["", "?"],
    ];
    expect(await search({ additionalSynonyms }, query, description)).toEqual(["t0"]);
  });
});

test("after any additions and removals, ranks as an index built afresh", async () => {
  const words = fc.array(fc.constantFrom("close", "ticket", "tickets", "invoice", "bug", "repo", "repository", "up"), {
    minLength: 1,
    maxLength: 3,
  });
  const document = fc.record({ name: words.map((list) => list.join("_")), description: words.map(String) });
  const changes = fc.array(fc.tuple(fc.nat(5), fc.option(document, { freq: 3 })), { maxLength: 40, size: "max" });
  const ranksAsFresh = async (steps, query) => {
    const [changed, fresh, kept] = [indexOf([]), indexOf([]), new Map()];
    for (const [key, next] of steps) {
      kept.delete(key);
      if (next) kept.set(key, next);
      if (next) changed.add(key, next);
      else changed.remove(key);
    }
    for (const [key, last] of kept) fresh.add(key, last);
    for (const text of [query.join(" "), "invoce"])
      expect(await changed.search(text, 4)).toEqual(await fresh.search(text, 4));
  };
  await fc.assert(fc.asyncProperty(changes, words, ranksAsFresh), { seed: 1, numRuns: 60 });
});
