// The installed package under bundlers, compilers, test runners and pnpm. Most come from .ci/runtimes/install.
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { emptyProject, projectWith, root, run, tarball, toolchain } from "./project.ts";

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const entries = Object.keys(manifest.exports)
  .filter((entry) => !entry.endsWith(".json"))
  .map((entry) => posix.join("codecall", entry));
/** Vitest refuses to be loaded outside its own runs. */
const appEntries = entries.filter((entry) => entry !== "codecall/testing");
/** No entry point loads these, or names their types. */
const LOADED_ON_DEMAND = ["@huggingface/transformers", "usearch", "ioredis"];
const guide = readFileSync(join(root, "docs/installing.md"), "utf8");
const ours = (name) => join(root, "node_modules/.bin", name);

let project;
beforeAll(async () => {
  const peers = Object.keys(manifest.peerDependencies).filter(
    (name) => ![...LOADED_ON_DEMAND, "vitest"].includes(name),
  );
  project = await projectWith(tarball, ...peers, "vitest@5", "@types/node@24");
  cpSync(join(import.meta.dirname, "apps"), project, { recursive: true });
});

function write(files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** For a command that may fail. */
const attempt = (command, ...args) =>
  new Promise((resolve) =>
    execFile(command, args, { cwd: project }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );

/** The guide's own words are what is tested. */
function documented(text) {
  expect(guide).toContain(text);
  return text;
}

describe("bundled", () => {
  const esbuild =
    (format, file) =>
    async (isExternal, source = "half.mjs") => {
      const external = isExternal ? [documented("--external:codecall")] : [];
      await run(
        project,
        ours("esbuild"),
        source,
        "--bundle",
        "--platform=node",
        `--format=${format}`,
        `--outfile=${file}`,
        ...external,
      );
      return file;
    };
  const bundlers = {
    "esbuild, to an ES module": esbuild("esm", "out/app.mjs"),
    "esbuild, to CommonJS": esbuild("cjs", "out/app.cjs"),
    async webpack(isExternal) {
      const external = isExternal ? documented(String.raw`externals: /^codecall\b/, externalsType: "commonjs"`) : "";
      write({
        "webpack.cjs": `require(${JSON.stringify(join(root, ".ci/runtimes/node_modules/webpack"))})(
        { mode: "none", target: "node", entry: "./half.mjs", output: { filename: "webpack.cjs" }, ${external} }, () => {})`,
      });
      await run(project, process.execPath, "webpack.cjs");
      return "dist/webpack.cjs";
    },
    async "Vite, for a server"(isExternal) {
      const external = isExternal ? documented('external: ["codecall"]') : "";
      write({ "vite.config.js": `export default { ssr: { noExternal: true, ${external} } }` });
      await run(project, join(project, "node_modules/.bin/vite"), "build", "--ssr", "half.mjs", "--outDir", "vite");
      return "vite/half.js";
    },
  };
  const refused = {
    code: 1,
    stderr: expect.stringMatching(/^Error: codecall cannot be bundled .* --external:codecall/m),
  };

  describe.each(Object.entries(bundlers))("with %s", (_, bundle) => {
    test("an app runs with codecall left external", async () => {
      expect((await run(project, process.execPath, await bundle(true))).stdout).toBe("21\n");
    });

    test("an app with codecall bundled in fails to start, and names the flag", async () => {
      expect(await attempt(process.execPath, await bundle(false))).toMatchObject(refused);
    });
  });

  test.each(appEntries)("an app that imports %s first is told the same", async (entry) => {
    write({ "first.mjs": `import * as first from "${entry}"; import "codecall/core"; console.log(first)` });
    for (const bundle of [esbuild("esm", "out/first.mjs"), esbuild("cjs", "out/first.cjs")]) {
      expect(await attempt(process.execPath, await bundle(false, "first.mjs"))).toMatchObject(refused);
    }
  });
});

describe("types", () => {
  const options = { strict: true, skipLibCheck: false, target: "es2022", types: ["node"], esModuleInterop: true };

  test.each([
    ["5", toolchain("tsc")],
    ["7", ours("tsc")],
  ])("resolve under module: commonjs in TypeScript %s, and the program runs", async (version, tsc) => {
    const folder = `commonjs-${version}`;
    const esm = readFileSync(join(import.meta.dirname, "consumer/app.mts"), "utf8");
    write({
      [`${folder}/package.json`]: {},
      [`${folder}/tsconfig.json`]: { compilerOptions: { ...options, module: "commonjs" } },
      [`${folder}/app.ts`]: `${esm.replace("const server =", "void (async () => { const server =")} })();`,
      [`${folder}/entries.ts`]: entries
        .map((entry, n) => `export ${appEntries.includes(entry) ? "" : "type "}* as e${n} from "${entry}";\n`)
        .join(""),
    });
    const errors = (await attempt(tsc, "-p", folder)).stdout.split("\n").filter((line) => /error TS/.test(line));
    // Some of the optional peers' own types need a newer resolution, or skipLibCheck.
    expect(errors.filter((line) => !/^node_modules\/(?!codecall\/)/.test(line))).toEqual([]);
    await run(project, process.execPath, `${folder}/entries.js`);
    const { stdout } = await run(project, process.execPath, `${folder}/app.js`);
    expect(JSON.parse(stdout)).toMatchObject([{ tools: [{ name: "double" }] }, { status: "ok", result: 42 }]);
  });

  test("a test for Vitest 5 type-checks without skipLibCheck, and passes", async () => {
    write({
      "vitest/tsconfig.json": { compilerOptions: { ...options, module: "nodenext", target: "esnext", noEmit: true } },
      "vitest/vitest.config.js": "export default { test: { testTimeout: 60_000 } }",
      "vitest/maths.test.ts": `import { expect, test } from "codecall/testing";
        test.use({ server: "../upstream.mjs" });
        test("doubles", async ({ mcp }) => {
          expect(await mcp.tools.call("double", { n: 1 })).toBeSuccessful();
          await expect(mcp.tools.list()).resolves.toContainTool("double");
          // @ts-expect-error The matchers have their types.
          expect(await mcp.tools.list()).not.toContainTool(1);
        });`,
    });
    await run(project, ours("tsc"), "-p", "vitest");
    await run(join(project, "vitest"), join(project, "node_modules/.bin/vitest"), "run");
  });
});

test("Jest runs a script from an ES module and from CommonJS", async () => {
  const body = `test("runs", async () => {
    const codeCall = await createCodeCall({ tools: {} });
    expect(await codeCall.execute({ script: "return 2 as number" }).finally(() => codeCall.close())).toEqual({ status: "ok", result: 2 });
  }, 60_000)`;
  write({
    "jest/package.json": {},
    "jest/import.test.mjs": `import { createCodeCall } from "codecall/core"; ${body}`,
    "jest/require.test.js": `const { createCodeCall } = require("codecall/core"); ${body}`,
  });
  const flag = documented("NODE_OPTIONS=--experimental-vm-modules");
  const { stderr } = await run(
    join(project, "jest"),
    "env",
    flag,
    toolchain("jest"),
    "--runInBand",
    "--cacheDirectory=.cache",
  );
  expect(stderr).toMatch(/Tests: +2 passed/);
});

test("pnpm installs it with isolated-vm", async () => {
  const folder = emptyProject();
  await run(
    folder,
    toolchain("pnpm"),
    "add",
    documented("--allow-build=isolated-vm"),
    tarball,
    "--store-dir=.store",
    "--config.update-notifier=false",
  );
  cpSync(join(import.meta.dirname, "apps"), folder, { recursive: true });
  expect((await run(folder, process.execPath, "half.mjs")).stdout).toBe("21\n");
  const source = `import { createCodeCall } from "codecall/core"; await createCodeCall({ sandbox: { engine: "isolated-vm" } })`;
  await run(folder, process.execPath, "--input-type=module", "--eval", source);
});

test("every link in the package's docs leads to a file in the package", () => {
  const installed = join(project, "node_modules/codecall");
  const docs = readdirSync(join(installed, "docs")).filter((file) => file.endsWith(".md"));
  const pages = ["README.md", ...docs.map((file) => `docs/${file}`)];
  expect(pages).toContain("docs/installing.md");
  const broken = pages.flatMap((page) => {
    const prose = readFileSync(join(installed, page), "utf8").replace(/```.*?```|`[^`]*`/gs, "");
    const targets = [...prose.matchAll(/\]\((?![a-z]+:|#)([^)#]+)/g)].map(([, target]) => target);
    return targets
      .filter((target) => !existsSync(join(installed, page, "..", target)))
      .map((target) => `${page}: ${target}`);
  });
  expect(broken).toEqual([]);
});

test("the tarball passes publint and attw", async () => {
  await run(root, toolchain("publint"), "run", "--strict", tarball);
  // The package is one set of ES modules. From Node 20.19 on, `require` loads them, which the tests of CommonJS show.
  await run(root, toolchain("attw"), "--ignore-rules", "cjs-resolves-to-esm", "--", tarball);
});
