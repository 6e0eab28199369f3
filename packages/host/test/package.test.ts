import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { afterAll, expect, test } from "vitest";

const root = fileURLToPath(new URL("../../../", import.meta.url));
const fixtures = join(root, "packages/host/test/fixtures");
// Inside the package, so that what is written there can import it by name.
mkdirSync(join(root, ".cache"), { recursive: true });
const scratch = mkdtempSync(join(root, ".cache/host-"));
afterAll(() => rmSync(scratch, { recursive: true }));

const node = (...args) =>
  promisify(execFile)(process.execPath, args).then(
    ({ stdout }) => stdout,
    (error) => expect.unreachable(`${error.stdout}${error.stderr}`),
  );

test.each([
  ["standard", []],
  ["legacy", ["--experimentalDecorators", "--emitDecoratorMetadata"]],
])("a strictly typed app compiles and runs with %s decorators", async (form, flags) => {
  const outDir = join(scratch, form);
  const options = "--ignoreConfig --strict --skipLibCheck --target es2022 --module nodenext --types node".split(" ");
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  const files = ["typed-app.ts", "tool-types.ts"].map((file) => join(fixtures, file));
  await node(tsc, ...options, ...flags, "--rootDir", fixtures, "--outDir", outDir, ...files);
  expect(JSON.parse(await node(join(outDir, "typed-app.js")))).toEqual({
    seats: { room: "attic", seats: 4 },
    double: { value: 2 },
    room: 1,
    greet: 1,
    injected: form === "legacy",
    trace: ["default:default:seats", "own:seats"],
  });
});

test("bundled for a browser, the host serves a client with web globals alone and no eval", async () => {
  const contents = `
    import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
    import { FrontMcpInstance, serve } from "codecall/host";
    import { shop } from "./shop.js";
    globalThis.done = (async () => {
      const server = await FrontMcpInstance.createDirect(shop());
      const [near, far] = InMemoryTransport.createLinkedPair();
      await server.connect(far);
      const client = new Client({ name: "page", version: "1" });
      await client.connect(near);
      await client.listTools();
      const result = await client.callTool({ name: "stock", arguments: { item: "tea" } });
      await server.dispose();
      return [result.content[0].text, await serve(shop(), { stdio: true }).catch((error) => error.message)];
    })();`;
  const bundle = await build({
    stdin: { contents, resolveDir: fixtures },
    bundle: true,
    platform: "browser",
    write: false,
  });
  const web = { AbortController, AbortSignal, TextDecoder, TextEncoder, URL, Uint8Array, atob, btoa, console, crypto };
  const worker = { ...web, clearTimeout, performance, queueMicrotask, setTimeout, structuredClone };
  runInNewContext(bundle.outputFiles[0].text, worker, { contextCodeGeneration: { strings: false } });
  expect([...(await worker.done)]).toEqual(['{"found":true,"count":3}', expect.stringContaining("serve() needs Node")]);
});
