import { defineConfig } from "vitest/config";

const integration = "**/*.integration.test.ts";

// Each test file starts a process that loads the same libraries. From Node 22 on, this spares compiling them again.
process.env.NODE_COMPILE_CACHE ??= `${import.meta.dirname}/.cache/compiled`;

export default defineConfig({
  oxc: { decorator: { legacy: true } },
  test: {
    // Tests load the built package as users do: the sandbox's processes cannot run TypeScript.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    projects: [
      {
        extends: true,
        test: { name: "unit", include: ["{packages,examples}/*/test/**/*.test.ts"], exclude: [integration] },
      },
      {
        extends: true,
        test: { name: "integration", include: [`{packages,examples}/*/test/${integration}`, ".ci/docs/*.test.ts"] },
      },
      {
        extends: true,
        test: { name: "package", include: [".ci/package/*.test.ts"], testTimeout: 300_000, hookTimeout: 600_000 },
      },
    ],
  },
});
