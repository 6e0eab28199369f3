// The installed package, mounted in web apps that have their own copies of Express and Hono.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { discoverOAuthProtectedResourceMetadata, extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { initialize, rpc } from "../../packages/host/test/mounts.ts";
import { httpClient } from "../../packages/host/test/support.ts";
import { projectWith, root, run, tarball } from "./project.ts";

const headers = { authorization: "Bearer good" };

describe.each([
  ["Express 5 and Hono 5", ["express@5", "hono@5", "@hono/node-server@2"]],
  ["Express 4 and Hono 4", ["express@4", "hono@4", "@hono/node-server@1"]],
])("%s", (_, frameworks) => {
  let project;

  beforeAll(async () => {
    const types = ["@types/node@20", `@types/${frameworks[0]}`, "@types/compression@1"];
    project = await projectWith(tarball, ...frameworks, "compression@1", ...types);
    cpSync(join(import.meta.dirname, "web-apps"), project, { recursive: true });
    await run(project, join(root, "node_modules/.bin/tsc"));
  });

  test.each(["express.js", "hono.js"])("%s signs in, asks and serves both eras, and then ends", async (file) => {
    const child = spawn(process.execPath, [file], { cwd: project, env: {}, stdio: ["ignore", "pipe", "inherit"] });
    onTestFinished(() => void child.kill("SIGKILL"));
    const [port] = await once(createInterface(child.stdout), "line");
    const url = `http://127.0.0.1:${port}/api/mcp`;

    const refused = await fetch(url, rpc(initialize));
    expect(refused.status).toBe(401);
    const { resourceMetadataUrl } = extractWWWAuthenticateParams(refused);
    expect((await discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl })).resource).toBe(url);
    expect((await fetch(url, rpc(initialize, { ...headers, origin: "https://other.example.com" }))).status).toBe(403);
    // In chunks, so that nearly all of it has been sent when it is refused.
    const { body, ...init } = rpc({ pad: "x".repeat(4 * 2 ** 20) }, { ...headers, "transfer-encoding": "chunked" });
    const [large] = await once(request(url, { ...init, agent: false }).end(body), "response");
    // A refusal may close the connection while the rest is still being sent.
    large.req.on("error", () => {});
    expect(large.resume().statusCode).toBe(413);

    for (const modern of [false, true]) {
      const client = await httpClient(url, { modern, headers, capabilities: { elicitation: {} } });
      let asked = 0;
      client.setRequestHandler(
        "elicitation/create",
        () => (asked++, { action: "accept", content: { decision: "allow" } }),
      );
      const script = `return callTool("sign", {})`;
      const { structuredContent } = await client.callTool({ name: "codecall:execute", arguments: { script } });
      expect([client.getProtocolEra(), asked, structuredContent]).toMatchObject([
        modern ? "modern" : "legacy",
        1,
        { status: "ok", result: { by: "ann" } },
      ]);
    }
    expect(await (await fetch(new URL("/", url))).text()).toBe("home");

    child.kill("SIGTERM");
    expect(await once(child, "exit")).toEqual([0, null]);
  });
});
