import { type RunnerTestCase, type RunnerTestSuite, type TestAPI, TestRunner, test as base, inject } from "vitest";
import type { RunningServer } from "codecall/host";
import { type McpTestClient, connect } from "./client.js";
import { ServerUnderTest, type TestOptions } from "./server.js";

declare module "vitest" {
  interface ProvidedContext {
    /** The defaults of `test.use`, for every test file. */
    codecall: TestOptions & { server?: string };
  }
}

interface Fixtures {
  /** A new client of the server under test. */
  mcp: McpTestClient;
  /** The server under test, with its `url` and `scope`. */
  server: RunningServer<string>;
}

/** What `test.use` said in each file and `describe` block, by the collector of that block. */
const used = new WeakMap<object, TestOptions>();

function optionsFor(task: RunnerTestCase): TestOptions {
  const layers: (TestOptions | undefined)[] = [];
  for (let suite: RunnerTestSuite | undefined = task.suite; suite; suite = suite.suite) layers.unshift(used.get(suite));
  const all = [inject("codecall"), used.get(task.file), ...layers];
  const env = Object.assign({}, ...all.map((layer) => layer?.env)) as Record<string, string>;
  return Object.assign({}, ...all, { env: Object.keys(env).length > 0 ? env : undefined }) as TestOptions;
}

const extended = base.extend<Fixtures & { fileServer: ServerUnderTest }>({
  fileServer: [
    // oxlint-disable-next-line no-empty-pattern -- Vitest reads a fixture's dependencies from this pattern
    async ({}, use) => {
      const server = new ServerUnderTest();
      await use(server);
      await server.close();
    },
    { scope: "file" },
  ],
  server: async ({ fileServer, task }, use) => {
    const { headers: _headers, approvals: _approvals, ...options } = optionsFor(task);
    await use(await fileServer.start(options, task.file));
  },
  mcp: async ({ server, task }, use) => {
    const { headers, approvals } = optionsFor(task);
    const mcp = await connect(server.url, headers, approvals);
    await use(mcp);
    await mcp.client.close();
  },
});

/** Vitest's `test`, with the fixtures `mcp` and `server`. The server starts when a test first asks for one of them. */
export const test: TestAPI<Fixtures> & {
  /** Sets options for the tests of this file or `describe` block, over those of the blocks around it. */
  use(options: TestOptions): void;
} = Object.assign(extended as unknown as TestAPI<Fixtures>, {
  use(options: TestOptions): void {
    const unknown = Object.keys(options).find((key) => !OPTION_NAMES.includes(key));
    if (unknown) throw new TypeError(`test.use() has no option "${unknown}". It takes ${OPTION_NAMES.join(", ")}`);
    const collector = TestRunner.getCurrentSuite();
    const block = collector.suite ?? collector.file;
    if (block) used.set(block, { ...used.get(block), ...options });
  },
});

const OPTION_NAMES = ["server", "env", "port", "headers", "publicMode", "approvals", "project"];
