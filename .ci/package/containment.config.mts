// Runs the sandbox's own tests on the copy of it in the project that INSTALLED_IN names, under Bun or Deno.
import { join } from "node:path";

const files = ["bridge", "builtins", "isolation", "parking", "pool", "properties", "runaways.slow"];

export default {
  resolve: { alias: { "#sandbox": join(process.env.INSTALLED_IN, "node_modules/codecall/dist/sandbox/src/index.js") } },
  test: {
    include: files.map((name) => `packages/sandbox/test/${name}.test.ts`),
    isolate: false,
    maxWorkers: 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
};
