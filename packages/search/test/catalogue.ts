import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createIndex } from "#search";

export const SYNONYMS = { additionalSynonyms: [], replaceDefaults: false, maxExpansionsPerTerm: 5 };

export const HELP_DESK = [
  { name: "search_tickets", description: "Search support tickets by status", schema: { properties: { status: {} } } },
  { name: "close_ticket", description: "Close a support ticket", schema: { properties: { id: {} } } },
  { name: "create_customer", description: "Create a customer account" },
  { name: "refund_invoice", description: "Refund an invoice in full" },
  {
    name: "export_report",
    description: "Export the monthly report as CSV",
    tags: ["analytics"],
    examples: [{ description: "Totals for one quarter", input: { region: { code: "emea" } } }],
  },
];

/** An index keyed by name, closed when the test ends. */
export function indexOf(documents, options = {}) {
  const index = createIndex({ language: "en", synonyms: SYNONYMS, ...options });
  for (const document of documents) index.add(document.name, document);
  onTestFinished(() => index.close());
  return index;
}

/** The names that pass the default relevance threshold, best first. */
export async function found(index, query, accept?) {
  const { hits } = await index.search(query, 5, accept);
  return hits.filter((hit) => hit.score >= 0.1).map((hit) => hit.key);
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "codecall-search-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

const TOPICS = [/refund|money/i, /ticket|complaint/i, /customer|shopper/i, /report|figures/i];

/** A stand-in for a model: one dimension a topic, and one for all else. */
export function embedTopics(texts) {
  return texts.map((text) => [...TOPICS.map((topic) => Number(topic.test(text))), 0.05]);
}

/** The help desk with embeddings, and what the index logs. */
export function meaningIndex(meaning, documents = HELP_DESK) {
  const logs = { info: [], warn: [] };
  const log = (level, message) => logs[level].push(message);
  const options = { modelName: "test/model", cacheDir: temporaryFolder(), useHNSW: false, log, ...meaning };
  return { index: indexOf(documents, { meaning: options }), logs };
}
