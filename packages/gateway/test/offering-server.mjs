// A server with resources, prompts and questions. As a command it serves stdio, under the name in its first argument.
import { fileURLToPath } from "node:url";
import { McpServer, ResourceTemplate, acceptedContent, inputRequired } from "@modelcontextprotocol/server";
import { ProtocolError } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";

const text = (value) => ({
  content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }],
});
const form = (message) => ({ message, requestedSchema: { type: "object", properties: { word: { type: "string" } } } });
const read = { annotations: { readOnlyHint: true } };
const PAGE = "https://pay.example/?token=one-time";

export function offeringServer(name, state = { started: 0, written: [], release: [] }) {
  const server = new McpServer({ name, version: "1" });
  const contents = (uri) => ({ contents: [{ uri: uri.href, text: `${name} has ${uri.href}` }] });
  server.registerResource("shared", "notes://readme", {}, contents);
  server.registerResource("own", `notes://${name}`, {}, contents);
  server.registerResource("logo", `logo://${name}`, {}, ({ href }) => ({ contents: [{ uri: href, blob: "AAEC" }] }));
  server.registerResource("page", new ResourceTemplate("pages://{id}", { list: undefined }), {}, contents);
  server.registerPrompt("greet", { argsSchema: z.object({ who: z.string() }) }, ({ who }) => ({
    messages: [{ role: "user", content: { type: "text", text: `${name} greets ${who}` } }],
  }));
  // What it links to is in no list.
  const listed = server.server._getRequestHandler("resources/read");
  server.server.setRequestHandler("resources/read", (request, ctx) =>
    request.params.uri.startsWith("report:") ? contents(new URL(request.params.uri)) : listed(request, ctx),
  );

  const tool = (tool, config, run) => server.registerTool(tool, { inputSchema: z.looseObject({}), ...config }, run);
  tool("link", read, ({ uri }) => ({
    content: [...text("See").content, { type: "resource_link", uri, name: "link" }],
  }));
  tool("meta", read, (_, { mcpReq }) => text(mcpReq._meta));
  tool("state", read, () => text({ ...state, release: state.release.length }));
  tool("add_note", {}, () => (server.registerResource("new", "notes://new", {}, contents), text("added")));
  tool("hold", read, () => new Promise((resolve) => state.release.push(() => resolve(text("held")))));
  tool("release", read, () => (state.release.splice(0).forEach((release) => release()), text("released")));
  tool("roots", read, (_, { mcpReq: { inputResponses } }) =>
    inputResponses?.roots
      ? text(inputResponses.roots.roots.map(({ uri }) => uri))
      : inputRequired({ inputRequests: { roots: inputRequired.listRoots() } }),
  );
  tool("roots_anyway", read, (_, { mcpReq }) => mcpReq.send({ method: "roots/list" }).then(text));
  // In the old era the SDK turns each round into a request of the server's own, in the middle of the call.
  tool("order", {}, ({ item }, { mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "size");
    if (answer) return (state.written.push(`${item} ${answer.word}`), text(`${item} ${answer.word}`));
    if (mcpReq.inputResponses) return text("declined");
    state.started++;
    return inputRequired({ inputRequests: { size: inputRequired.elicit(form(`Size of ${item}?`)) } });
  });
  tool("visit", {}, (_, { mcpReq }) =>
    mcpReq.inputResponses
      ? text(mcpReq.inputResponses.page.action)
      : inputRequired({ inputRequests: { page: inputRequired.elicitUrl({ message: "Pay", url: PAGE }) } }),
  );
  tool("locked", {}, () => {
    const elicitations = [{ mode: "url", elicitationId: "1", url: PAGE, message: "Connect your account." }];
    throw ProtocolError.fromError(-32_042, "URL elicitation required", { elicitations });
  });
  return server;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) serveStdio(() => offeringServer(process.argv[2]));
