// CodeCall in an agent SDK, with the SDKs at the versions that .ci/agents has locked.
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { projectWith, root, run, tarball } from "./project.ts";

const { packages } = JSON.parse(readFileSync(join(root, ".ci/agents/package-lock.json"), "utf8"));
const locked = (name) => `${name}@${packages[`node_modules/${name}`].version}`;
let project;

beforeAll(async () => {
  project = await projectWith(tarball, "@types/node@20");
});

test("the package installs no SDK, and codecall/core runs without one", async () => {
  expect(["ai", "@openai/agents"].filter((name) => existsSync(join(project, "node_modules", name)))).toEqual([]);
  await run(project, process.execPath, "-e", `import("codecall/core")`);
});

describe.skipIf(Number.parseInt(process.versions.node) < 22)("beside the SDKs (which need Node 22)", () => {
  beforeAll(async () => {
    const sdks = ["ai", "@openai/agents", "zod"].map(locked);
    await run(project, "npm", "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund", ...sdks);
    cpSync(join(import.meta.dirname, "agents"), project, { recursive: true });
    await run(project, join(root, "node_modules/.bin/tsc"));
  });

  test.each(["ai-sdk.mjs", "openai-agents.mjs"])(
    "%s type-checks, and its model reaches the SDK's own tool",
    async (file) => {
      expect(await run(project, process.execPath, file)).toEqual({
        stdout: '{"status":"ok","result":"42 ann"}\n',
        stderr: "",
      });
    },
  );

  test("examples/agent runs there as it is", async () => {
    cpSync(join(root, "examples/agent"), join(project, "example"), { recursive: true });
    expect((await run(project, process.execPath, "example/agent.mjs")).stdout).toContain("I refunded 3 orders.");
  });
});
