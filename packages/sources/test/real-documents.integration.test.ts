import { existsSync, readdirSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { declare, sampleInput } from "#schema";
import { createCodeCall } from "codecall/core";
import { fromOpenApi } from "codecall/openapi";
import { expect, onTestFinished, test, vi } from "vitest";
import { codecall, overStdio } from "../../cli/test/command.js";
import { homeForTest } from "../../gateway/test/harness.js";
import { json, serveApi, started } from "./api-harness.js";
import { example, GITHUB, installed, partOf, prism, read } from "./real-documents.js";

vi.setConfig({ testTimeout: 300_000 });
const NETLIFY = installed("@netlify/open-api/dist/swagger.json");
/** In place of samples that their own document refuses: one fits two branches of a `oneOf`, and one has its example's bad UUID. */
const BETTER_SAMPLES = {
  "api.issues_set_labels": { body: { labels: ["bug"] } },
  "api.create_booking": { trip_id: "ea399ba1-6d95-433f-92d1-83f67b775594" },
};
const operationsOf = ({ paths }) =>
  Object.values(paths).flatMap((item) =>
    Object.keys(item).filter((key) => /^(get|head|post|put|patch|delete|options)$/.test(key)),
  );

test("GitHub's document gives a tool for each operation on its own host, and a short description of each", async () => {
  const source = await fromOpenApi(GITHUB, { name: "github", baseUrl: (await serveApi()).origin });
  expect(source.warnings).toEqual([expect.stringContaining("it has its own server, https://uploads.github.com")]);
  expect(source.tools()).toHaveLength(operationsOf(read(GITHUB)).length - 1);
  const codeCall = await createCodeCall({ sources: [source] });
  onTestFinished(() => codeCall.close());
  const described = await codeCall.describe({ toolNames: ["github.issues_create"] });
  expect(JSON.stringify(described).length).toBeLessThan(8000);
  expect(described.tools[0].declaration).toMatch(/ title: string[^]* labels\?:[^]*Promise<[^]* number: number/);
  expect(JSON.stringify(await codeCall.search({ queries: ["list issues"] })).length).toBeLessThan(6000);
});

test("every example in JSON gives the same tools as in YAML, with no reference left dangling", async () => {
  const { origin: baseUrl } = await serveApi();
  let compared = 0;
  for (const version of ["2.0", "3.0", "3.1"])
    for (const file of readdirSync(example(`${version}/json`)).filter((name) => name.endsWith(".json"))) {
      if (!read(example(`${version}/json/${file}`)).paths) continue;
      const places = [`${version}/json/${file}`, `${version}/yaml/${file.replace("json", "yaml")}`];
      // A few have no twin, or one that says something else.
      const isSame = (place) =>
        existsSync(example(place)) && isDeepStrictEqual(read(example(place)), read(example(places[0])));
      const [first, second = first] = await Promise.all(
        places.filter(isSame).map((place) => fromOpenApi(example(place), { name: "api", baseUrl })),
      );
      expect(
        first.warnings.filter((warning) => !warning.includes("its own server")),
        file,
      ).toEqual([]);
      expect(second.tools().map(declare), file).toEqual(first.tools().map(declare));
      expect(first.tools().map(declare).join(), file).not.toContain("unresolved");
      if (first !== second) compared++;
    }
  expect(compared).toBeGreaterThan(40);
});

test.each([
  [
    "GitHub's issues and labels (3.0)",
    () => partOf(read(GITHUB), /^\/repos\/\{owner\}\/\{repo\}\/(issues|labels|milestones)/),
    {},
  ],
  ["Netlify (2.0)", () => read(NETLIFY), { netlifyAuth: "a-token" }],
  ["Petstore (2.0)", () => read(example("2.0/json/petstore.json")), { petstore_auth: "a-token", api_key: "a-key" }],
  ["Petstore (3.0)", () => read(example("3.0/json/petstore.json")), { petstore_auth: "a-token", api_key: "a-key" }],
  ["Train travel (3.1)", () => read(example("3.1/json/train-travel.json")), { OAuth2: "a-token" }],
  ["Galaxy (3.1)", () => read(installed("@scalar/galaxy/dist/3.1.yaml")), { bearerAuth: "a-token" }],
])("Prism takes a request for every operation of %s", async (_, documentOf, credentials) => {
  const document = documentOf();
  const { origin } = await prism(document);
  const { source, call } = await started(await fromOpenApi(document, { name: "api", baseUrl: origin, credentials }));
  expect(source.tools()).toHaveLength(operationsOf(document).length);
  const refused = [];
  for (const { name, inputSchema } of source.tools()) {
    // Once with what is required, and once with every field.
    for (const required of [inputSchema.required, Object.keys(inputSchema.properties)]) {
      const input = { ...Object(sampleInput({ ...inputSchema, required })), ...BETTER_SAMPLES[name] };
      const outcome = await call(name.slice("api.".length), input);
      if (outcome.kind === "failure" || outcome.result._meta.headers["sl-violations"]?.includes('["request"'))
        refused.push(
          `${name} ${JSON.stringify(input)} ${outcome.message ?? outcome.result._meta.headers["sl-violations"]}`,
        );
    }
  }
  expect(refused).toEqual([]);
});

test("a script in the gateway pages through GitHub's issues, and writes each to an API that Prism checks", async () => {
  const github = await serveApi(({ url }) => {
    const page = Number(new URL(url, github.origin).searchParams.get("page") ?? 1);
    const link = `<${github.origin}/repositories/1/issues?state=open&page=${page + 1}&after=c${page}>; rel="next"`;
    return json([{ title: `Issue ${page}` }], 200, page < 3 ? { link } : {});
  });
  const place = homeForTest();
  const document = read(example("2.0/json/petstore-expanded.json"));
  const pets = await prism(document);
  place.write("specs/pets.json", document);
  place.configure({ mcpServers: { pets: { openapi: "../specs/pets.json", url: pets.origin } } });
  const env = { TOKEN: "a-token" };
  const added = await codecall(
    place,
    ["add", "github", github.origin, "--openapi", GITHUB, "-H", "Authorization: Bearer ${TOKEN}"],
    env,
  );
  expect(added).toMatchObject({ code: 0, stderr: "" });
  expect((await codecall(place, ["doctor"], env)).stdout).toMatch(/pets\s+ready\s+4 tools over openapi/);

  const client = await overStdio(place, [], {}, env);
  onTestFinished(() => client.close());
  const script = `const statuses = [];
    for (let input = { owner: "o", repo: "r", state: "open" }; input; ) {
      const page = await github.issues_list_for_repo(input, { raw: true });
      for (const { title } of page.structuredContent)
        statuses.push([title, (await pets.addPet({ name: title }, { raw: true }))._meta.status]);
      input = page._meta.next;
    }
    return statuses;`;
  const { structuredContent } = await client.callTool({ name: "codecall_execute", arguments: { script } });
  expect(structuredContent).toMatchObject({ status: "ok", result: [1, 2, 3].map((page) => [`Issue ${page}`, 200]) });
  expect(github.seen.map(({ url, headers }) => [url, headers.authorization])).toEqual([
    ["/repos/o/r/issues?state=open", "Bearer a-token"],
    ["/repositories/1/issues?state=open&page=2&after=c1", "Bearer a-token"],
    ["/repositories/1/issues?state=open&page=3&after=c2", "Bearer a-token"],
  ]);
  expect(pets.log()).not.toMatch(/violation/i);
  // The same mock does refuse a request that is wrong.
  const wrong = await fetch(`${pets.origin}/pets`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: "{}",
  });
  expect(wrong.ok).toBe(false);
});
