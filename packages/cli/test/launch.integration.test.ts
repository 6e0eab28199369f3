import { chmodSync, existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { SourceMap } from "node:module";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { homeForTest } from "../../gateway/test/harness.js";
import { codecall } from "./command.js";

const BUNDLE = join(import.meta.dirname, "../../../dist/cli/bundle");

function home(config = {}) {
  const place = homeForTest();
  place.configure({ enable_code_execution: true, ...config });
  const cache = join(place.home, "cache/codecall");
  return {
    ...place,
    cache,
    cached: () => (existsSync(cache) ? readdirSync(cache).filter((name) => name.endsWith(".cache")) : []),
    async exec(env = {}, code = "1 + 1", ...more) {
      const args = ["code", "exec", "--code", code, ...more];
      const result = await codecall(place, args, { XDG_CACHE_HOME: join(place.home, "cache"), ...env });
      expect([result.code, JSON.parse(result.stdout).value]).toEqual([0, 2]);
      return result;
    },
  };
}

describe.skipIf(process.platform === "win32")("the cache of compiled code", () => {
  test("is private, is used again, and is made anew when it is damaged", async () => {
    const { exec, cache, cached } = home();
    await exec();
    const file = join(cache, cached()[0]);
    expect([cache, file].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    const { ino } = statSync(file);
    await exec();
    expect(statSync(file).ino).toBe(ino);
    writeFileSync(file, readFileSync(file).fill(0xff, 1000, 100_000));
    await exec();
    expect(statSync(file).ino).not.toBe(ino);
  });

  test.each(["cache", "cache/codecall"])("is not used when others can write %s", async (folder) => {
    const place = home();
    mkdirSync(place.cache, { recursive: true });
    chmodSync(join(place.home, folder), 0o777);
    await place.exec();
    expect(readdirSync(place.cache)).toEqual([]);
  });

  test("can be switched off", async () => {
    const { exec, cache } = home();
    await exec({ NODE_DISABLE_COMPILE_CACHE: "1" });
    expect(existsSync(cache)).toBe(false);
  });
});

test("the engine that the config names runs the script, whichever was started early", async () => {
  const { exec } = home({ codecall: { sandbox: { engine: "quickjs" } } });
  expect((await exec({}, "1 + 1", "--log-level=debug")).stderr).toContain("Scripts run on quickjs");
});

test("the bundle finds what strips types", () => home().exec({}, "(1 as number) + 1", "--language=typescript"));

test("a script without servers loads neither fetch nor an MCP SDK", async () => {
  const place = home();
  // Each SDK registers its error classes under these symbols as it loads.
  const probe = place.write(
    "probe.cjs",
    `const keys = [], make = Symbol.for;
    Symbol.for = (key) => (keys.push(key), make(key));
    process.on("exit", () => console.error("loaded:", JSON.stringify({
      sdk: keys.some((key) => key.startsWith("mcp.sdk")),
      fetch: process.moduleLoadList.some((name) => name.includes("undici")),
    })));`,
  );
  const env = { NODE_OPTIONS: `--require ${JSON.stringify(probe)}` };
  expect((await place.exec(env)).stderr).toContain('loaded: {"sdk":false,"fetch":false}');
  expect((await codecall(place, ["stdio"], env)).stderr).toContain('loaded: {"sdk":true');
});

test("the bundle's source map leads to the TypeScript, and its libraries keep their licences", () => {
  const map = new SourceMap(JSON.parse(readFileSync(join(BUNDLE, "command.cjs.map"), "utf8")));
  const lines = readFileSync(join(BUNDLE, "command.cjs"), "utf8").split("\n");
  const declared = lines.flatMap((text, line) =>
    [...text.matchAll(/(?<!local )function ([a-z]+[A-Z][a-zA-Z]+)\(/g)].map(({ 1: name, index }) => ({
      ...(map.findEntry(line, index + "function ".length) as any),
      name,
    })),
  );
  const ours = declared.filter(({ originalSource }) => originalSource?.includes("/packages/"));
  const misplaced = ours.filter(
    ({ name, originalSource, originalLine }) =>
      !readFileSync(join(BUNDLE, originalSource), "utf8").split("\n")[originalLine].includes(name),
  );
  expect(ours.length).toBeGreaterThan(300);
  expect(misplaced).toEqual([]);
  const notices = readFileSync(join(BUNDLE, "NOTICES.txt"), "utf8");
  for (const library of ["zod", "acorn", "commander", "@modelcontextprotocol/server"])
    expect(notices).toMatch(new RegExp(`^${library} \\d`, "m"));
  expect(lines.join("\n")).toContain("Stemmers and stop words of natural");
});
