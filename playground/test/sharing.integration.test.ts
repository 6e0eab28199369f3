import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
import { DRAFT } from "../../packages/released/test/formats/share-link.ts";
import { appWith, useSite } from "./visitor.ts";

const site = useSite();
const APP = appWith('return { greeting: "grüße 👋" };');
const SCRIPT = 'return (await callTool("act", {})).greeting + " 世界";';

test("a link holds the state, and runs nothing until its visitor asks", async () => {
  const author = await site.visit({ permissions: ["clipboard-read", "clipboard-write"] });
  await author.apply(APP);
  await author.choose("Preset", "balanced");
  const expected = await author.run(SCRIPT);
  expect(expected).toEqual({ status: "ok", result: "grüße 👋 世界" });
  await author.press("Share");
  await author.page.getByText("Link copied").waitFor();
  const link = await author.page.evaluate(() => navigator.clipboard.readText());
  expect(link.split("#")[0]).toBe(site.url());
  await author.page.close();

  const reader = await site.blank();
  let workers = 0;
  reader.page.on("worker", () => workers++);
  await reader.page.goto(link);
  await reader.page.getByText("Nothing has run").waitFor();
  expect(await reader.editor("Script").textContent()).toBe(SCRIPT);
  expect(await reader.page.getByRole("combobox", { name: "Preset" }).inputValue()).toBe("balanced");
  await reader.choose("Mode", "metadata_driven");
  await reader.openTab("Capabilities");
  await reader.page.getByText("Start the server to see its tools").waitFor();
  await reader.page.reload();
  await reader.page.getByText("Nothing has run").waitFor();
  expect(await reader.phase()).toBe("Not started");
  expect(workers).toBe(0);

  await reader.press("Run");
  expect(await reader.result()).toEqual(expected);

  // Pasting a link into an open tab changes only the fragment.
  await reader.page.goto(`${site.url()}#elsewhere`);
  await reader.page.goto(link);
  await reader.page.getByText("Nothing has run").waitFor();
  expect(await reader.phase()).toBe("Not started");
  await reader.page.close();
});

test("a link that cannot be read says why, and leaves the page working", async () => {
  const encode = (json: string) => `#v1.${deflateSync(json).toString("base64url")}`;
  const whole = encode(JSON.stringify({ source: APP, tool: "execute", script: SCRIPT, fields: {}, args: {} }));
  const visitor = await site.blank();
  for (const [fragment, message] of [
    [whole.slice(0, -20), "damaged, or was cut short"],
    ["#v2.abc", "another version"],
    [encode('{"source":1}'), "damaged"],
    [encode(`"${"a".repeat(20_000_000)}"`), "more than 1 MiB"],
  ] as const) {
    await visitor.page.goto(site.url() + fragment);
    await visitor.page.getByRole("alert").getByText(message).waitFor();
    await visitor.press("Dismiss");
  }
  expect(await visitor.status()).toBe("ok");
  await visitor.page.close();
});

test("a link leaves the address at the first edit, and does not return on a reload", async () => {
  const author = await site.visitOnce();
  await author.write("Script", "return 1;");
  await author.press("Share");
  await expect.poll(() => author.page.evaluate(() => location.hash)).toMatch(/^#v1\./);
  const link = await author.page.evaluate(() => location.href);
  await author.write("Script", "return 2;");
  expect(await author.page.evaluate(() => location.href)).toBe(site.url());

  await author.page.goto(link);
  await author.page.getByText("came from a link").waitFor();
  await author.play("A first script");
  expect(await author.page.evaluate(() => location.href)).toBe(site.url());
  await author.page.reload();
  expect(await author.status()).toBe("ok");
});

test("a link that 0.1.0 made opens whole", async () => {
  const reader = await site.visitOnce();
  const fixture = new URL("../../packages/released/test/fixtures/0.1.0/share-link.txt", import.meta.url);
  await reader.page.goto(site.url() + readFileSync(fixture, "utf8").trimEnd());
  await reader.page.getByText("Nothing has run").waitFor();
  expect(await reader.chosen("Tool")).toBe(DRAFT.tool);
  expect(await reader.text("Arguments")).toBe(DRAFT.args["/close_ticket"]);
  await reader.choose("Tool", "search");
  expect(await reader.text("Arguments")).toBe(DRAFT.args.search);
  await reader.choose("Tool", "execute");
  expect(await reader.text("Script")).toBe(DRAFT.script);
  await reader.page.getByText("Other arguments").click();
  expect(await reader.editor("allowedTools").inputValue()).toBe(DRAFT.fields.allowedTools);
  await reader.openTab("Server");
  expect(await reader.text("App source")).toBe(DRAFT.source);
});
