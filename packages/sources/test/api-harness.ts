// An API on loopback that writes down each request, and a source for it that is called as the engine calls it.
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { fromOpenApi } from "codecall/openapi";
import { onTestFinished } from "vitest";

export const json = (body, status = 200, headers = {}) => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  body: typeof body === "string" ? body : JSON.stringify(body),
});

/** `answer` gives `{ status, headers, body }`, or nothing if it deals with the response itself. */
export async function serveApi(answer: (request, response) => any = () => json({})) {
  const seen: any[] = [];
  const http = createServer(async (request, response) => {
    const bytes = await buffer(request);
    seen.push({ method: request.method, url: request.url, headers: request.headers, bytes, body: String(bytes) });
    const reply = await answer(seen.at(-1), response);
    if (reply?.status) response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  const stop = () => void http.close().closeAllConnections();
  onTestFinished(stop);
  return { origin: `http://127.0.0.1:${(http.address() as any).port}`, seen, stop };
}

export const documentOf = (paths, rest = {}) => ({ openapi: "3.0.3", info: { title: "Shop" }, paths, ...rest });
export const parameter = (place, name, schema = {}, rest = {}) => ({ in: place, name, schema, ...rest });
export const takes = (schema, type = "application/json", rest = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...rest } } },
});
export const gives = (schema, type = "application/json") => ({
  responses: { 200: { content: { [type]: { schema } } } },
});
export const object = (properties, required?) => ({ type: "object", properties, required });

export async function started(source) {
  const logs: unknown[] = [];
  const keep = (...line) => void logs.push(line);
  const logger: any = { debug: keep, info: keep, warn: keep, error: keep, enabled: () => true, child: () => logger };
  await source.start({ logger, toolsChanged() {} });
  onTestFinished(() => source.close());
  const tool = (name) => source.tools().find((each) => each.name === `api.${name}`);
  const call = (name, input = {}, context = {}): Promise<any> =>
    source.call(tool(name), input, { signal: new AbortController().signal, progress() {}, setSent() {}, ...context });
  return { source, logs, tool, call, names: source.tools().map(({ name }) => name.slice("api.".length)) };
}

export async function apiFor(document, answer?, options = {}) {
  const server = await serveApi(answer);
  const opened = await started(
    await fromOpenApi(document, { name: "api", baseUrl: `${server.origin}/v1`, ...options }),
  );
  /** The request that the call made. */
  const send = async (...args: Parameters<typeof opened.call>) => {
    const outcome = await opened.call(...args);
    if (outcome.kind === "failure") throw new Error(outcome.message);
    return server.seen.at(-1);
  };
  return { ...server, ...opened, send };
}

/** An API whose only operation is called `op`. */
export const oneOperation = (line, operation, answer?, options?, rest?) => {
  const [method, path] = line.split(" ");
  return apiFor(
    documentOf({ [path]: { [method.toLowerCase()]: { operationId: "op", ...operation } } }, rest),
    answer,
    options,
  );
};
