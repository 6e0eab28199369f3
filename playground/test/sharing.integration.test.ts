import { deflateSync } from "node:zlib";
import { expect, test } from "vitest";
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

test("an edited app outlasts a scenario and a reload", async () => {
  const visitor = await site.visit();
  await visitor.apply(APP);
  await visitor.run(SCRIPT);
  await visitor.play("Paging");
  expect(await visitor.status()).toBe("ok");
  await visitor.page.reload();
  await visitor.press("Bring it back");
  await visitor.press("Run");
  expect((await visitor.result()).result).toBe("grüße 👋 世界");
  await visitor.page.close();
});
