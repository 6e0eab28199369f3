import { skill } from "codecall/host";
import { expect, test } from "vitest";
import { shared } from "./harness.js";
import { namesOf, stub } from "./stubs.js";

const operation = { spec: "shop", operationId: "listReturns" };
const skills = [
  { name: "book-return", description: "Book a parcel return", tools: ["print_label"], tags: ["shipping"] },
  { name: "audit-returns", description: "Audit each return", referencedOperations: [operation], tags: ["finance"] },
  { name: "return-window", description: "How long a return may take", tags: ["policy"] },
  { name: "return-drafts", description: "Unfinished return notes", hideFromDiscovery: true },
].map((metadata) => skill({ instructions: "Count 14 days.", ...metadata }));

const desk = shared({ engine: "quickjs", tools: [stub("print_label")], app: { skills } });
const find = async (name, input) => (await (await desk()).call(name, input)).structuredContent;
const match = { relevanceScore: expect.any(Number), matchedQueries: ["return"], source: "local" };

test("searchSkills finds the skills that have tools or operations", async () => {
  const found = await find("searchSkills", { queries: ["return"] });
  expect({ ...found, skills: found.skills.toSorted((a, b) => a.name.localeCompare(b.name)) }).toEqual({
    skills: [
      {
        name: "audit-returns",
        description: "Audit each return",
        tags: ["finance"],
        tools: [],
        operations: [operation],
        ...match,
      },
      {
        name: "book-return",
        description: "Book a parcel return",
        tags: ["shipping"],
        tools: ["print_label"],
        operations: [],
        ...match,
      },
    ],
    warnings: [],
    totalExecutableSkills: 2,
  });
});

test("searchKnowledge finds the rest, but for a hidden one", async () => {
  expect(await find("searchKnowledge", { queries: ["return"] })).toEqual({
    knowledge: [{ name: "return-window", description: "How long a return may take", tags: ["policy"], ...match }],
    warnings: [],
    totalKnowledgeSkills: 1,
  });
});

test("any one of the tags is enough, and exclusions and topK apply", async () => {
  const names = async (input) => namesOf((await find("searchSkills", { queries: ["return"], ...input })).skills);
  expect(await names({ tags: ["shipping", "other"] })).toEqual(["book-return"]);
  expect(await names({ excludeSkillNames: ["book-return"] })).toEqual(["audit-returns"]);
  expect(await names({ topK: 1 })).toHaveLength(1);
});

test.each([
  ["searchSkills", "return-window", "Excluded skills", "No executable skills"],
  ["searchKnowledge", "book-return", "Excluded knowledge skills", "No knowledge skills"],
])("%s warns in its own words", async (name, other, excluded, none) => {
  expect((await find(name, { queries: ["return"], tags: ["a", "b"], excludeSkillNames: [other] })).warnings).toEqual([
    { type: "excluded_skill_not_found", message: `${excluded} not found: ${other}`, affectedSkills: [other] },
    { type: "no_results", message: `${none} found for queries: return with tags: a, b` },
  ]);
});

test("a skill that scores too low is counted", async () => {
  expect((await find("searchSkills", { queries: ["parcel"] })).warnings).toEqual([
    { type: "low_relevance", message: "1 result(s) filtered due to relevance below 0.1" },
  ]);
});

test("a skill is read as a resource, and describe does not know it", async () => {
  const { server, describe } = await desk();
  const { contents } = await server.readResource("skill://return-window/SKILL.md");
  expect(contents).toMatchObject([{ mimeType: "text/markdown", text: expect.stringContaining("Count 14 days.") }]);
  expect(await describe(["return-window"])).toEqual({ tools: [], notFound: ["return-window"] });
});
