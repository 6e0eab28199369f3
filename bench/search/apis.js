// How often an everyday query over an OpenAPI document has a right operation among its hits. README.md gives the method.
import { fromOpenApi } from "../../dist/sources/src/openapi/index.js";
import { apiSets, isHeldOut, plainTools } from "./api-sets.js";
import { library } from "./engines.js";
import { header, mean, row } from "./table.js";

/** No operation is called. Two of them have a server of their own, and would be left out if it were not allowed. */
async function sourceTools(document, name) {
  const allow = { servers: ["https://uploads.github.com", "https://files.stripe.com"] };
  return [...(await fromOpenApi(document, { name, baseUrl: "http://127.0.0.1", allow })).tools()];
}

async function printHits(label, strategy, sets) {
  const outcomes = [];
  for (const { name, tools, queries } of sets) {
    const engine = await library({ strategy }, tools);
    for (const { query, relevant } of queries) {
      const place = (await engine.search(query)).findIndex((hit) => relevant.includes(hit));
      outcomes.push({ name, place, part: isHeldOut(query) ? "held out" : "tuned" });
    }
    await engine.close();
  }
  const share = (some, isHit = ({ place }) => place >= 0) => mean(some.map(isHit).map(Number)).toFixed(3);
  for (const part of ["tuned", "held out"]) {
    const own = outcomes.filter((outcome) => outcome.part === part);
    const bySet = sets.map(({ name }) => share(own.filter((outcome) => outcome.name === name)));
    row(
      label,
      `\`${strategy}\``,
      `${own.length} ${part}`,
      ...bySet,
      share(own),
      share(own, ({ place }) => place === 0),
    );
  }
}

export async function printApis(strategies) {
  const sets = await apiSets(sourceTools);
  header("Tools", "Strategy", "Queries", ...sets.map(({ name, tools }) => `${name} (${tools.length})`), "All", "First");
  for (const strategy of strategies) await printHits("`fromOpenApi`", strategy, sets);
  await printHits("Plain conversion", "tfidf", await apiSets(plainTools));
}
