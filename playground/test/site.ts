import { readFile } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { extname, join } from "node:path";

export { launchChromium } from "../../packages/console/test/chromium.ts";

const DIST = join(import.meta.dirname, "../dist");
const SUB_PATH = "/some/sub-path/";
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

export async function listen(respond: RequestListener) {
  const server = createServer(respond);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Serves the built site as the plainest host would: under a sub-path, with no header but a type, and none for wasm. */
export async function serveSite({ without }: { without?: RegExp } = {}) {
  const { origin, close } = await listen(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://localhost");
    const file = pathname.slice(SUB_PATH.length) || "index.html";
    const served = pathname.startsWith(SUB_PATH) && !without?.test(file);
    const body = served && (await readFile(join(DIST, file)).catch(() => false as const));
    if (!body) return void response.writeHead(404).end();
    response.writeHead(200, { "content-type": TYPES[extname(file)] ?? "application/octet-stream" }).end(body);
  });
  return { url: origin + SUB_PATH, close };
}
