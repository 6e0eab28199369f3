import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { eventually, homeForTest } from "../../gateway/test/harness.js";
import { httpClient } from "../../host/test/support.js";
import { overStdio, serving } from "./command.js";

// .ci/servers/install puts it here.
const command = join(import.meta.dirname, "../../../.ci/servers/node_modules/.bin/mcp-server-filesystem");
const capabilities = { roots: { listChanged: true } };

function setUp() {
  const place = homeForTest();
  for (const folder of ["configured", "first", "second"]) place.write(`${folder}/note.txt`, folder);
  const files = (fields = {}) => ({ command, args: ["~/configured"], ...fields });
  place.configure({
    startup_wait: "50s",
    api_key: "a-key-for-this-test",
    mcpServers: { plain: files(), follows: files({ roots: "client" }), fixed: files({ roots: ["~/second"] }) },
  });
  const rootAt = (folder) => ({ roots: [{ uri: pathToFileURL(join(place.home, folder)).href }] });
  const folders = async (client) => {
    const script = `return Promise.all([plain, follows, fixed].map(async (server) =>
      (await server.list_allowed_directories({})).content.split(/[\\\\/]/).at(-1)))`;
    return (await client.callTool({ name: "codecall_execute", arguments: { script } })).structuredContent.result;
  };
  return { place, rootAt, folders };
}

test("a stdio client's roots, and their changes, reach only the server whose entry asks for them", async () => {
  const { place, rootAt, folders } = setUp();
  let folder = "first";
  const client = await overStdio(place, [], { capabilities }, {}, (each) =>
    each.setRequestHandler("roots/list", () => rootAt(folder)),
  );
  onTestFinished(() => client.close());
  await eventually(async () => expect(await folders(client)).toEqual(["configured", "first", "second"]));
  folder = "second";
  await client.sendRootsListChanged();
  await eventually(async () => expect(await folders(client)).toEqual(["configured", "second", "second"]));
});

test("an HTTP caller is never asked for its roots", async () => {
  const { place, rootAt, folders } = setUp();
  const { origin, stop } = await serving(place);
  onTestFinished(async () => void (await stop()));
  const client = await httpClient(`${origin}/mcp`, {
    headers: { "x-api-key": "a-key-for-this-test" },
    capabilities,
  } as any);
  let asked = 0;
  client.setRequestHandler("roots/list", () => (asked++, rootAt("first")));
  await client.sendRootsListChanged();
  await eventually(async () => expect(await folders(client)).toEqual(["configured", "configured", "second"]));
  expect(asked).toBe(0);
});
