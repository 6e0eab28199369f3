// An Express app with its own routes and its own sign-in, and an MCP server mounted beside them.
import { CodeCallPlugin } from "codecall";
import { FrontMcpInstance, PublicMcpError, tool, z } from "codecall/host";
import express from "express";

const users = new Map([
  ["ann-key", "ann"],
  ["bob-key", "bob"],
]);
const notes = [
  { id: 1, owner: "ann", text: "Order tea", done: false },
  { id: 2, owner: "ann", text: "Call the plumber", done: false },
  { id: 3, owner: "bob", text: "Order paper", done: false },
];
const notesOf = (user) => notes.filter(({ owner }) => owner === user.sub);

export const app = express();
app.use(express.json());
app.use((req, _res, next) => {
  const sub = users.get(req.get("x-api-key"));
  req.user = sub && { sub };
  next();
});
app.get("/api/notes", (req, res) => (req.user ? res.json(notesOf(req.user)) : res.sendStatus(401)));

// The rest is what MCP adds.

const listNotes = tool({
  name: "list_notes",
  description: "List the user's notes",
  inputSchema: {},
  annotations: { readOnlyHint: true },
})((_input, { authInfo }) => ({ notes: notesOf(authInfo.user) }));

const finishNote = tool({
  name: "finish_note",
  description: "Mark a note as done",
  inputSchema: { id: z.number() },
})(({ id }, { authInfo }) => {
  const note = notesOf(authInfo.user).find((each) => each.id === id);
  if (!note) throw new PublicMcpError(`There is no note ${id}`);
  return Object.assign(note, { done: true });
});

export const mcp = await FrontMcpInstance.createHandler({
  info: { name: "notes", version: "1.0.0" },
  tools: [listNotes, finishNote],
  plugins: [CodeCallPlugin.init({ vm: { preset: "full" }, toolNames: "portable", approvals: { require: "writes" } })],
  auth: (_request, req) => req.user && { user: req.user },
  logging: { level: "warn" },
});
app.all("/api/mcp", mcp);
