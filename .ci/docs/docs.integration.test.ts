import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";

const root = join(import.meta.dirname, "../..");
const run = promisify(execFile);
const inFolder = (folder) => readdirSync(join(root, folder)).map((name) => join(folder, name));
const pages = [
  ...inFolder("."),
  ...inFolder("docs"),
  "bench/README.md",
  "bench/jobs/README.md",
  ...inFolder("examples").flatMap(inFolder),
].filter((name) => name.endsWith(".md"));
const read = (page) => readFileSync(join(root, page), "utf8");

// A program begins with an import, and goes on in blocks that begin with `ADDITION`. The text block after each, if any,
// is what it prints. Scripts for the sandbox, and tests, are run beside the packages that they document, and the
// gateway's commands in the file beside this one.
const ADDITION = "// Add this to the file.";
const programs = pages.flatMap((page) => {
  const found = [];
  const blocks = read(page).matchAll(/^```([jt]s)\n([^]*?)^```(?:\s+```text\n([^]*?)```)?/gm);
  for (const [, language, source, output = ""] of blocks) {
    if (source.startsWith(ADDITION)) {
      found.at(-1).source += source;
      found.at(-1).output += output;
    } else if (source.startsWith("import ") && !/codecall\/testing|vitest/.test(source)) {
      found.push({ name: `${page.replace(/\W/g, "-")}-${found.length + 1}`, language, source, output });
    }
  }
  return found;
});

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

test.each(programs)("$name compiles, runs and prints what the page says", async ({ name, output }) => {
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
