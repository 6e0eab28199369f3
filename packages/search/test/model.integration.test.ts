import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { beforeAll, expect, test, vi } from "vitest";
import { found, meaningIndex } from "./catalogue.js";

const modules = fileURLToPath(new URL("../../../.ci/models/node_modules", import.meta.url));
const cacheDir = fileURLToPath(new URL("../../../.cache/transformers", import.meta.url));

beforeAll(() => {
  if (!existsSync(modules)) throw new Error("Run .ci/models/install first.");
  vi.stubEnv("NODE_PATH", modules);
});

test.each([false, true])(
  "the real model finds tools by meaning, with useHNSW %s",
  { timeout: 300_000 },
  async (useHNSW) => {
    const { index, logs } = meaningIndex({ modelName: "Xenova/all-MiniLM-L6-v2", cacheDir, useHNSW });
    await index.settled();
    expect(logs.warn).toEqual([]);
    expect((await found(index, "give the money back"))[0]).toBe("refund_invoice");
    expect((await found(index, "spreadsheet of last week's figures"))[0]).toBe("export_report");
    expect(await found(index, "close ticket")).toEqual(["close_ticket"]);
    expect(await index.search("xyzzy plugh", 5)).toEqual({ hits: [] });
  },
);

test("usearch finds the neighbours that a full comparison does, under filters and removals", async () => {
  // The tools lie in order along an arc, and the query "zzz" just past tool 400.
  const angleOf = (text) => (text === "zzz" ? 400.2 : Number(/^tool (\d+)/.exec(text)?.[1])) * (Math.PI / 720);
  const embed = (texts) =>
    texts.map(angleOf).map((angle) => (Number.isNaN(angle) ? [0, 0, 1] : [Math.cos(angle), Math.sin(angle), 0]));
  const tools = Array.from({ length: 700 }, (_, n) => ({ name: `tool_${n}` }));
  const { index, logs } = meaningIndex({ embed, useHNSW: true }, tools);
  await index.settled();

  const accept = vi.fn(() => true);
  expect(await found(index, "zzz", accept)).toEqual(["tool_400", "tool_401", "tool_399", "tool_402", "tool_398"]);
  expect(accept).not.toHaveBeenCalledWith("tool_0");
  expect(await found(index, "zzz", (key) => key === "tool_200")).toEqual(["tool_200"]);
  index.remove("tool_400");
  expect((await found(index, "zzz"))[0]).toBe("tool_401");
  expect(logs.warn).toEqual([]);
});
