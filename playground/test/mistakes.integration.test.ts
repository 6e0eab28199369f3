import { beforeAll, expect, test } from "vitest";
import { useSite, type Visitor } from "./visitor.ts";

const site = useSite();
let visitor: Visitor;
beforeAll(async () => void (visitor = await site.visit()));

/** `code` begins on line 5, and declares `act`. */
const app = (code: string, { tools = "act", plugins = "" } = {}) => `import { CodeCallPlugin } from "codecall";
import { ListToolsHook, Plugin, PublicMcpError, Tool, ToolContext, tool, tol, z } from "codecall/host";
import { z as schema } from "zod";
interface Erased { type: string }
${code}
export default {
  info: { name: "test", version: "1" }, tools: [${tools}], plugins: [CodeCallPlugin.init({ vm: { preset: "full" } }), ${plugins}],
};`;
const act = (body: string, metadata = "") =>
  `const act = tool({ name: "act", inputSchema: {}, ${metadata} })(async (input) => {\n${body}\n});`;
const marked = () => visitor.page.getByRole("list", { name: "Problems in the app source" }).textContent();

test.for([
  ["a misspelt method", app("const id = z.strng();"), /^Line 5: z\.strng is not a function/],
  ["a renamed import", app("\nconst id = schema.strng();"), /^Line 6: schema\.strng is not a function/],
  ["a misspelt import", app("tol({});"), /^Line 5: tol is not a function/],
  ["an unknown name", app("const größe = 1;\ngröße + missing;"), /^Line 6: missing is not defined/],
  ["a wrong declaration", app('\n\ntool({ name: "a", inputSchema: { a: 1 } });'), /^Line 7: Invalid tool "a"/],
  ["a wrong option", app("CodeCallPlugin.init({ topK: -1 });"), /^Line 5: .*topK/s],
  ["a decorator", app('@Tool({ name: "a",\n inputSchema: z.objct({}) })\nclass A {}'), /^Line 6: z\.objct is not/],
  [
    "a name that is taken",
    app(`${act("")}\n${act("").replace("act", "two")}`, { tools: "act, two" }),
    /^Line 8: .*already/,
  ],
  ["a list with no tool in it", app("const act = 5;"), /^Line 6: .*lists 5/],
  ["a timer", app(`${act("")}\nsetTimeout(() => z.late(), 100);`), /^Line 8: The app crashed: z\.late is not/],
  [
    "a hook on the listing",
    app(`${act("")}\n@Plugin({ name: "p" }) class P {\n@ListToolsHook.Will("findTools") f() { z.no(); } }`, {
      plugins: "P",
    }),
    /^Line 9: z\.no is not/,
  ],
  ["a syntax error", app("const a = ;"), /^Line 5: Unexpected ";"/],
] as const)("at the start, %s has its line", async ([, source, expected]) => {
  await visitor.apply(source);
  expect(await visitor.page.getByRole("alert").locator("p").textContent()).toMatch(expected);
  const [line] = /Line \d+/.exec(expected.source)!;
  await expect.poll(marked).toMatch(new RegExp(`^${line} `));
});

test.for([
  ["a misspelt method", act("return z.strng();"), 6, "z.strng is not a function"],
  ["a name that hides another", act("const act = {};\nreturn [1].map(() => act.go());"), 7, "act.go is not a function"],
  ["a throw after a wait", act('await new Promise((go) => setTimeout(go));\nthrow new Error("Late");'), 7, "Late"],
  ["a failure inside a library", act("\nreturn z.string().parse(1);"), 7, "expected string"],
  ["a public error", act('throw new PublicMcpError("No such thing");'), 6, "No such thing"],
  ["a thrown string", act('throw "Plain";'), 5, "Plain"],
  ["a wrong output", act("return { n: 'one' };", "outputSchema: { n: z.number() }"), 5, "output validation failed"],
  [
    "a class",
    '@Tool({ name: "act", inputSchema: {} })\nclass act extends ToolContext {\nexecute() { return this.nothing(); } }',
    7,
    "this.nothing is not a function",
  ],
] as const)("inside a tool, %s has its line", async ([, code, line, message]) => {
  await visitor.apply(app(code));
  await visitor.run('return callTool("act", {});');
  const notice = await visitor.region("Result").locator(".notice p").textContent();
  expect(notice).toMatch(new RegExp(`^Line ${line} of the app, in act: `));
  expect(notice).toContain(message);
  expect(await visitor.page.locator("main").innerText()).not.toMatch(/import_|act2/);
});

test("an error leads to its line, and is no longer shown once the app is edited", async () => {
  await visitor.apply(app(act("return z.strng();", "codecall: { visibleInListTools: true }")));
  await visitor.openTab("Call");
  await visitor.choose("Tool", "act");
  await visitor.press("Run");
  expect(await visitor.page.getByRole("group", { name: "Text content" }).textContent()).toContain(": z.strng is not");
  await visitor.press("Show the line");
  await expect.poll(marked).toMatch(/^Line 6 z\.strng/);
  await visitor.page.keyboard.type("X");
  expect((await visitor.text("App source")).split("\n")[5]).toContain("X");
  await expect.poll(marked).toBe("");
  await visitor.openTab("Call");
  expect(await visitor.count("Show the line")).toBe(0);
});

test("wrong arguments are not blamed on the app", async () => {
  await visitor.play("A first script");
  expect((await visitor.run('return callTool("get_ticket", { id: [] });')).status).toBe("tool_error");
  expect(await visitor.count("Show the line")).toBe(0);
});
