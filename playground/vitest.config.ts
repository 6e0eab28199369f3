import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    fileParallelism: false,
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000 } },
    projects: [
      { extends: true, test: { name: "chromium", include: ["test/**/*.test.ts"] } },
      {
        extends: true,
        test: {
          name: "firefox",
          include: ["test/{parity,drafts,mistakes,staleness,workers}.integration.test.ts"],
          env: { PLAYGROUND_BROWSER: "firefox" },
        },
      },
    ],
  },
});
