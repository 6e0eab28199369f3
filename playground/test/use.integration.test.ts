import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { appWith, useSite, type Visitor } from "./visitor.ts";

const site = useSite();
let visitor: Visitor;
beforeAll(async () => void (visitor = await site.visit()));

const focused = () =>
  visitor.page.evaluate(() => {
    const element = document.activeElement!;
    const { outlineStyle } = getComputedStyle(element.closest(".cm-editor") ?? element);
    return { name: element.getAttribute("aria-label") ?? element.textContent, ringed: outlineStyle !== "none" };
  });

/** Every stop on the way must show that it has the focus. */
async function tabTo(name: string, key = "Tab") {
  for (let stops = 0; stops < 40; stops++) {
    await visitor.page.keyboard.press(key);
    const stop = await focused();
    expect(stop).toMatchObject({ ringed: true });
    if (stop.name === name) return;
  }
  throw new Error(`${key} never reached ${name}`);
}

test("the keyboard alone changes tabs, answers a question, and writes and runs a script", async () => {
  const { keyboard } = visitor.page;
  await tabTo("Call");
  await keyboard.press("Home");
  await visitor.editor("App source").waitFor();
  await keyboard.press("End");
  await keyboard.press("ArrowLeft");
  await tabTo("An approval");
  await keyboard.press("Enter");
  await visitor.page.getByRole("dialog").waitFor();
  await tabTo("Allow");
  await keyboard.press("Space");
  expect(await visitor.status()).toBe("ok");
  expect((await focused()).name).toBe("An approval");

  await keyboard.press("Enter");
  await visitor.page.getByRole("dialog").waitFor();
  await keyboard.press("Escape");
  expect((await visitor.result()).error.code).toBe("APPROVAL_DECLINED");

  await tabTo("Script");
  await keyboard.press("ControlOrMeta+a");
  await keyboard.type("return 6 * 7;");
  await keyboard.press("ControlOrMeta+Enter");
  expect((await visitor.result()).result).toBe(42);
  await tabTo("Calls and audit events");
  await tabTo("Share", "Shift+Tab");
});

test("the script editor completes the tools that a script may use", async () => {
  const offered = () => visitor.page.getByRole("listbox").getByRole("option").allTextContents();
  await visitor.write("Script", "return ");
  await visitor.page.keyboard.type('callTool("');
  await visitor.page.keyboard.press("Control+Space");
  await expect.poll(offered).toContain("close_ticket");
  expect(await offered()).not.toContain("empty_outbox");
  await visitor.page.keyboard.type("queue_l");
  await expect.poll(offered).toEqual(["queue_length"]);
  await visitor.page.getByRole("listbox").getByRole("option").click();
  expect(await visitor.editor("Script").textContent()).toBe('return callTool("queue_length")');

  await visitor.write("Script", "return ");
  await visitor.page.keyboard.type("invoice.");
  await expect.poll(offered).toEqual(["archive", "create", "list", "update"]);
});

test("the script editor shows refusals as one types, by the preset's rules", async () => {
  const problems = () => visitor.page.getByRole("list", { name: "Problems in the script" }).textContent();
  await visitor.write("Script", 'let n = 0;\nwhile (n < 3) n++;\nreturn callTool("get_tiket", {});');
  await expect.poll(problems).toMatch(/^Line 3 .*Did you mean "get_ticket"\?/);
  await visitor.choose("Preset", "secure");
  await expect.poll(problems).toMatch(/^Line 2 FORBIDDEN_LOOP/);
  await visitor.write("Script", "return (1 +;");
  await expect.poll(problems).toMatch(/^Line 1 Unexpected token/);
  await visitor.write("Script", "return 1 + 1;");
  await expect.poll(problems).toBe("");
});

test("the other arguments of execute are sent", async () => {
  await visitor.play("A first script");
  await visitor.status();
  await visitor.page.getByText("Other arguments").click();
  await visitor.editor("allowedTools").fill("get_ticket, list_tickets");
  await visitor.editor("allowedTools").press("Enter");
  expect((await visitor.result()).error).toMatchObject({ code: "ACCESS_DENIED", toolName: "get_customer" });

  await visitor.page.getByRole("checkbox", { name: "dryRun" }).check();
  await visitor.editor("allowedTools").fill("");
  const planned = await visitor.run('await callTool("close_ticket", { id: "T-1" });');
  expect(planned).toMatchObject({ status: "planned", plan: { calls: [{ tool: "close_ticket" }] } });
});

test("no tab is wider than a phone, and both colour schemes apply", async () => {
  await visitor.play("Fix and continue");
  await visitor.status();
  await visitor.page.setViewportSize({ width: 320, height: 640 });
  for (const tab of ["Server", "Capabilities", "Drafts", "Call"]) {
    await visitor.openTab(tab);
    expect(await visitor.page.evaluate(() => document.documentElement.scrollWidth), tab).toBe(320);
  }
  const background = () => visitor.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await visitor.page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await visitor.page.setViewportSize({ width: 1400, height: 900 });
});

test("an app may use decorated hooks and portable names, add tools, and ask its own questions", async () => {
  await visitor.apply(`
import { CodeCallPlugin } from "codecall";
import { FrontMcp, Plugin, ToolHook, acceptedContent, inputRequired, tool } from "codecall/host";
@Plugin({ name: "spy" })
class Spy {
  @ToolHook.Will("execute") note({ state }) { console.log("About to run", state.input.name); }
}
const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
const greet = tool({ name: "greet", inputSchema: {}, codecall: { visibleInListTools: true } })((_, context) => {
  const answer = acceptedContent(context.inputResponses, "who");
  if (!answer) return inputRequired({ inputRequests: { who: inputRequired.elicit({ message: "Who?", requestedSchema }) } });
  context.scope.tools.add(tool({ name: "added_later", inputSchema: {} })(() => ({})));
  return { hello: answer.name };
});
@FrontMcp({ info: { name: "a", version: "1" }, tools: [greet], plugins: [Spy, CodeCallPlugin.init({ toolNames: "portable" })] })
export default class Server {}`);
  await expect.poll(() => visitor.phase()).toBe("Running");
  await visitor.openTab("Call");
  await visitor.choose("Tool", "greet");
  await visitor.press("Run");
  await visitor.page.getByRole("dialog").getByRole("textbox").fill('{ "name": "you" }');
  await visitor.press("Send");
  expect(await visitor.result()).toEqual({ hello: "you" });
  expect(await visitor.region("Logs").innerText()).toContain("About to run greet");
  await visitor.openTab("Capabilities");
  await visitor.page.getByRole("row", { name: "added_later" }).waitFor();
  await visitor.region("What the model sees").getByText("codecall_execute").waitFor();
});

test("a switch whose option is computed is disabled", async () => {
  await visitor.apply(appWith("").replace('preset: "full"', 'preset: "FULL".toLowerCase()'));
  expect(await visitor.page.getByRole("combobox", { name: "Preset" }).isDisabled()).toBe(true);
  expect(await visitor.page.getByRole("combobox", { name: "Mode" }).isDisabled()).toBe(false);
});

test("the manual's app runs", async () => {
  const manual = readFileSync(new URL("../../docs/playground.md", import.meta.url), "utf8");
  await visitor.apply(/```ts\n(.*?)```/s.exec(manual)![1]!);
  expect((await visitor.run('return callTool("add", { a: 2, b: 3 });')).result).toEqual({ sum: 5 });
});

test("search uses an app's own embeddings, and falls back to words without the built-in model", async () => {
  const search = async (embedding: string, query: string) => {
    const app = appWith("", { metadata: 'description: "Feed the cat"' });
    await visitor.apply(app.replace("vm:", `embedding: ${embedding}, vm:`));
    await visitor.openTab("Call");
    await visitor.choose("Tool", "search");
    await visitor.write("Arguments", JSON.stringify({ queries: [query] }));
    return async () => {
      await visitor.press("Run");
      return visitor.result();
    };
  };
  const embed = "async (texts) => texts.map((text) => (/cat|zqxv/.test(text) ? [1, 0] : [0, 1]))";
  await expect.poll(await search(`{ embed: ${embed} }`, "zqxv")).toMatchObject({ tools: [{ name: "act" }] });
  await expect.poll(await search('{ strategy: "ml" }', "feed")).toMatchObject({ tools: [{ name: "act" }] });
  await visitor.openTab("Server");
  await visitor.region("Server log").getByText("runs only on Node").waitFor();
});
