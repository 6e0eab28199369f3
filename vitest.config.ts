import { defineConfig } from "vitest/config";

const integration = "**/*.integration.test.ts";
/** As self-contained as the unit tests, and apart from them only to keep `npm test` short. */
const slow = "**/*.slow.test.ts";
const browser = "**/*.browser.test.ts";

const selfContained = {
  // Loading the libraries anew for each file would add half to the run.
  isolate: false,
  setupFiles: ["packages/host/test/restore-globals.ts"],
  globalSetup: ["packages/sandbox/test/skip-notice.ts"],
};

export default defineConfig({
  oxc: { decorator: { legacy: true } },
  test: {
    // Tests load the built package as users do: the sandbox's processes cannot run TypeScript.
    server: { deps: { external: [/\/dist\//] } },
    testTimeout: 60_000,
    hookTimeout: 60_000,
    maxWorkers: 2,
    globalSetup: ["packages/cli/test/bundle-command.ts"],
    projects: [
      {
        extends: true,
        test: {
          name: "unit",
          include: ["{packages,examples}/*/test/**/*.test.ts"],
          exclude: [integration, slow, browser],
          ...selfContained,
        },
      },
      { extends: true, test: { name: "slow", include: [`packages/*/test/${slow}`], ...selfContained } },
      {
        extends: true,
        test: { name: "integration", include: [`{packages,examples}/*/test/${integration}`, ".ci/docs/*.test.ts"] },
      },
      {
        extends: true,
        test: { name: "browser", include: [`packages/*/test/${browser}`], expect: { poll: { timeout: 30_000 } } },
      },
      {
        extends: true,
        test: {
          name: "package",
          include: [".ci/package/*.test.ts"],
          globalSetup: [".ci/package/pack.ts"],
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
