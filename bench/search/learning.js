// What embedding.learn does for tools with a history, and to those without. README.md gives the method.
import { createHash } from "node:crypto";
import { library } from "./engines.js";
import { header, mean, row } from "./table.js";

const isInHalf = (text) => createHash("sha256").update(text).digest()[5] % 2 === 1;

/** Each pair of a test query and a relevant tool, with the tool's place before and after learning. */
async function replay(strategy, { tools, queries }) {
  const listed = tools.map(({ server, ...tool }) => ({ ...tool, appId: server }));
  const engine = await library({ strategy, learn: true }, listed);
  const taught = new Set();
  for (const { query, relevant } of queries.filter(({ query: text }) => isInHalf(text))) {
    const hits = await engine.search(query, "regular");
    for (const name of relevant.filter((each) => isInHalf(each) && hits.includes(each))) {
      await engine.call(name, "regular");
      taught.add(name);
    }
  }
  const pairs = [];
  for (const { query, relevant } of queries.filter(({ query: text }) => !isInHalf(text))) {
    const [before, after] = [await engine.search(query, "newcomer"), await engine.search(query, "regular")];
    for (const name of relevant)
      pairs.push({ hasHistory: taught.has(name), places: [before.indexOf(name), after.indexOf(name)] });
  }
  await engine.close();
  return pairs;
}

export async function printLearning(strategies, sets) {
  header("Strategy", "Set", "Tool has a history", "Pairs", "In the top five", "First");
  for (const strategy of strategies) {
    const all = [];
    const print = (label, pairs) => {
      for (const hasHistory of [true, false]) {
        const own = pairs.filter((pair) => pair.hasHistory === hasHistory);
        const change = (isHit) =>
          [0, 1].map((when) => mean(own.map(({ places }) => Number(isHit(places[when])))).toFixed(3)).join(" to ");
        const changes = [(place) => place >= 0, (place) => place === 0].map(change);
        row(`\`${strategy}\``, label, hasHistory ? "yes" : "no", own.length, ...changes);
      }
    };
    for (const set of sets) {
      const pairs = await replay(strategy, set);
      print(set.name, pairs);
      all.push(...pairs);
    }
    print("All", all);
  }
}
