import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "#gateway";
import { undoInit } from "#gateway/setup";
import { expect, test } from "vitest";
import { homeForTest } from "../../../gateway/test/harness.js";
import { readJson, releasesWith } from "../releases.js";
import { CLIENT_CONFIG, CLIENT_FILE } from "./init.js";

test.each(releasesWith("init.json"))("the config that init of %s wrote loads, and its work is undone", (release) => {
  const { home, write } = homeForTest();
  for (const [name, text] of Object.entries<string>(readJson(release, "init.json")))
    write(name, text.replaceAll("<home>", home));
  const client = () => JSON.parse(readFileSync(join(home, CLIENT_FILE), "utf8"));
  expect(Object.keys(client().mcpServers)).toEqual(["codecall"]);
  expect(loadConfig(undefined, { home, environment: {} })).toMatchObject({
    servers: [{ name: "files", target: CLIENT_CONFIG.mcpServers.files }],
    codecall: { approvals: { plan: true } },
    warnings: [],
  });

  undoInit(home, undefined, true);
  expect(client()).toEqual(CLIENT_CONFIG);
  expect(existsSync(join(home, ".codecall/init.json"))).toBe(false);
});
