// A job's web pages, on loopback. As the browser's proxy it gets every request, and serves only its own address.
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** `page(url, posts)` gives HTML, or nothing for a 404. `posts` holds the fields of each form that was sent. */
export async function startSite(page) {
  const posts = [];
  const server = createServer(async (request, response) => {
    const url = URL.parse(request.url, origin);
    if (url?.origin !== origin) return response.writeHead(403).end("Only the job's own site can be reached.");
    if (url.pathname === "/favicon.ico") return response.writeHead(204).end();
    if (request.method === "POST") {
      // A form that the browser gave up sending is no submission.
      const body = await text(request).catch(() => undefined);
      if (body === undefined) return;
      posts.push(Object.fromEntries(new URLSearchParams(body)));
      return response.writeHead(303, { location: `/sent?n=${posts.length}` }).end();
    }
    const html = page?.(url, posts);
    response.writeHead(html ? 200 : 404, { "content-type": "text/html; charset=utf-8" }).end(html ?? "Not found");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, posts, close: () => server.close().closeAllConnections() };
}
