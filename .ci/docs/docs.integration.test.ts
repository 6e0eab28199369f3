import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";

const root = join(import.meta.dirname, "../..");
const run = promisify(execFile);
const inFolder = (folder) => readdirSync(join(root, folder)).map((name) => join(folder, name));
const pages = [...inFolder("."), ...inFolder("docs"), ...inFolder("examples").flatMap(inFolder)].filter((name) =>
  name.endsWith(".md"),
);
const read = (page) => readFileSync(join(root, page), "utf8");

// A program begins with an import. The text block after it, if any, is what it prints. Scripts for the sandbox, and
// tests, are run beside the packages that they document, and the gateway's commands in the file beside this one.
const programs = pages.flatMap((page) =>
  [...read(page).matchAll(/^```([jt]s)\n(import [^]*?)```(?:\s+```text\n([^]*?)```)?/gm)]
    .filter(([, , source]) => !/codecall\/testing|vitest/.test(source))
    .map(([, language, source, output], index) => ({
      name: `${page.replace(/\W/g, "-")}-${index + 1}`,
      language,
      source,
      output,
    })),
);

let scratch;
beforeAll(async () => {
  // Inside the package, so that the programs can import it by name.
  mkdirSync(join(root, ".cache"), { recursive: true });
  scratch = mkdtempSync(join(root, ".cache/docs-"));
  for (const { name, language, source } of programs) writeFileSync(join(scratch, `${name}.${language}`), source);
  const options = { strict: true, skipLibCheck: true, target: "es2022", module: "nodenext", types: ["node"] };
  writeFileSync(join(scratch, "tsconfig.json"), JSON.stringify({ compilerOptions: options }));
  await run(join(root, "node_modules/.bin/tsc"), ["-p", scratch]).catch((error) => expect.unreachable(error.stdout));
});
afterAll(() => rmSync(scratch, { recursive: true }));

test.each(programs)("$name compiles, runs and prints what the page says", async ({ name, output = "" }) => {
  const env = { PATH: process.env.PATH, PORT: "0" };
  const running = run(process.execPath, [`${name}.js`], { cwd: scratch, env, timeout: 50_000, killSignal: "SIGKILL" });
  // A program that serves over stdio ends with its input. One that listens is drained once it has answered.
  running.child.stdin.end();
  createInterface(running.child.stderr).on("line", async (line) => {
    if (!line.includes('"message":"Listening"')) return;
    if ((await fetch(new URL("/readyz", JSON.parse(line).url))).ok) running.child.kill("SIGTERM");
  });
  expect((await running).stdout).toBe(output);
});

test.each(pages)("every link in %s leads somewhere", (page) => {
  const anchors = (text) =>
    [...text.matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = [
    ...read(page)
      .replace(/```[^]*?```|`[^`\n]*`/g, "")
      .matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g),
  ];
  const broken = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    return !existsSync(join(root, target)) || (anchor && !anchors(read(target)).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
