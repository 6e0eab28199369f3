import { readFileSync, readdirSync } from "node:fs";
import { extname } from "node:path";
import { Hono } from "hono";

const FOLDER = new URL("../../page/", import.meta.url);
const TYPES: Record<string, string> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".txt": "text/plain; charset=utf-8",
  ".svg": "image/svg+xml",
  ".woff2": "font/woff2",
};

/** The built page holds no data, so it needs no key. It is read once: no request names a file, and an upgrade waits. */
export function pageRoutes(): Hono {
  const routes = new Hono();
  for (const name of readdirSync(FOLDER)) {
    const type = TYPES[extname(name)];
    if (!type) continue;
    const bytes = new Uint8Array(readFileSync(new URL(name, FOLDER)));
    routes.get(name === "index.html" ? "/" : `/${name}`, (context) =>
      context.body(bytes, 200, { "content-type": type }),
    );
  }
  return routes;
}
