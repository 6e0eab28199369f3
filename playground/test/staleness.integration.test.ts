import { beforeAll, expect, test } from "vitest";
import { appWith, useSite, type Visitor } from "./visitor.ts";

const site = useSite();
let visitor: Visitor;
beforeAll(async () => void (visitor = await site.visit()));

const result = () => visitor.region("Result").innerText();
const timeline = () => visitor.region("Timeline").innerText();
async function editApp() {
  await visitor.openTab("Server");
  await visitor.editor("App source").press("ControlOrMeta+End");
  await visitor.page.keyboard.type(";");
  await visitor.openTab("Call");
}

test.for([
  ["the script", () => visitor.write("Script", "return 1;"), "before the request was edited", 1],
  ["the app", editApp, "before the app was edited", 0],
  ["the tool", () => visitor.choose("Tool", "search"), "from another tool", 0],
  ["the preset", () => visitor.choose("Preset", "balanced"), "Run the request", 0],
  ["the mode", () => visitor.choose("Mode", "metadata_driven"), "Run the request", 0],
] as const)(
  "after a change of %s, neither the caption nor the result looks current",
  async ([, change, said, resumes]) => {
    await visitor.play("Fix and continue");
    expect(await visitor.status()).toBe("tool_error");
    expect(await result()).toContain("emails two customers");
    await change();
    expect(await result()).toContain(said);
    expect(await visitor.page.getByText("emails two customers").count()).toBe(0);
    expect(await visitor.page.locator('[aria-current="true"]').count()).toBe(0);
    expect([await visitor.count("Resume"), await visitor.count("Fix it and resume")]).toEqual([resumes, 0]);
  },
);

test("a restart takes the result, its Resume button, its log and its timeline with it", async () => {
  await visitor.play("Fix and continue");
  await visitor.status();
  await visitor.press("Restart");
  await expect.poll(() => visitor.phase()).toBe("Running");
  expect(await result()).not.toMatch(/tool_error|Resume/);
  expect(await timeline()).toContain("appear here");
  expect(await visitor.region("Logs").innerText()).toContain("Nothing was logged");
});

test("the listing and a failed start say when the app has been edited since", async () => {
  await visitor.play("A first script");
  await visitor.status();
  await editApp();
  await visitor.openTab("Capabilities");
  await visitor.page.getByText("tools from before the app was edited").waitFor();
  await visitor.apply("missing;");
  await visitor.page.getByRole("alert").waitFor();
  await visitor.write("App source", "1;");
  await visitor.page.getByText("edited since the server stopped").waitFor();
  expect(await visitor.page.getByRole("alert").count()).toBe(0);
});

test.for([
  ["invoke", { tool: "get_ticket", input: { id: "T-7" } }, /1 call, 1 audit event\s+get_ticket\s+\d+ ms/],
  ["invoke", { tool: "get_ticket", input: { id: "T-0" } }, /1 call,.*get_ticket.*PUBLIC_ERROR/s],
  ["invoke", { tool: "empty_outbox", input: {} }, /0 calls/],
  ["queue_length", {}, /1 call, 0 audit events\s+queue_length/],
] as const)("the timeline counts the calls of %s with %j", async ([tool, args, expected]) => {
  await visitor.play("A first script");
  await visitor.status();
  await visitor.choose("Tool", tool);
  await visitor.write("Arguments", JSON.stringify(args));
  await visitor.press("Run");
  await visitor.status();
  expect(await timeline()).toMatch(expected);
});

test("a run that another takes the place of leaves nothing in that one's timeline", async () => {
  await visitor.apply(appWith("await new Promise(() => {});"));
  await visitor.send('return callTool("act", {});');
  await visitor.region("Timeline").getByText("act", { exact: true }).waitFor();
  await visitor.write("Script", "await new Promise((go) => setTimeout(go, 300)); return 1;");
  await visitor.page.keyboard.press("ControlOrMeta+Enter");
  expect((await visitor.result()).result).toBe(1);
  const labels = await visitor.region("Timeline").locator(".label").allTextContents();
  expect(labels).toEqual(["execution:start", "execution:success"]);
});
