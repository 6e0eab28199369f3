import { expect, test } from "vitest";
import { appWith, useSite, type Visitor } from "./visitor.ts";

const site = useSite();
const focused = ({ page }: Visitor) =>
  page.evaluate(() => document.activeElement!.getAttribute("aria-label") ?? document.activeElement!.id);

test("on a phone, the result comes into view however the request was sent", async () => {
  const visitor = await site.visitOnce({ viewport: { width: 375, height: 600 } });
  const isInView = async () => {
    const { y, height } = (await visitor.region("Result").boundingBox())!;
    return y > -1 && y + Math.min(height, 280) < 601;
  };
  for (const send of [
    () => visitor.play("CSV and HTML"),
    () => visitor.press("Run"),
    () => visitor.editor("Script").press("ControlOrMeta+Enter"),
    () => visitor.play("Fix and continue"),
  ]) {
    await visitor.page.evaluate(() => scrollTo(0, 0));
    expect(await isInView()).toBe(false);
    await send();
    await visitor.status();
    await expect.poll(isInView).toBe(true);
  }
});

test("a double click or a held key on Run or Stop counts once", async () => {
  const visitor = await site.visitOnce();
  const button = (name: string) => visitor.page.getByRole("button", { name, exact: true });
  await visitor.apply(
    appWith("const n = ++calls; await new Promise((go) => setTimeout(go, 500)); return { n };", {
      top: "let calls = 0;",
    }),
  );
  await visitor.run('return callTool("act", {});');
  await button("Run").dblclick();
  expect((await visitor.result()).result).toEqual({ n: 2 });

  await button("Run").focus();
  await visitor.page.keyboard.down("Enter");
  await visitor.page.keyboard.down("Enter");
  await visitor.page.keyboard.up("Enter");
  expect((await visitor.result()).result).toEqual({ n: 3 });

  await visitor.send("await new Promise((go) => setTimeout(go, 20000));");
  await button("Stop").dblclick();
  expect(await visitor.status()).toBe("no answer");
});

test("the focus stays nearby when the pressed button goes away", async () => {
  const visitor = await site.visitOnce();
  const press = async (name: string, expected: string) => {
    await visitor.page.getByRole("button", { name, exact: true }).first().press("Enter");
    await expect.poll(() => focused(visitor)).toBe(expected);
  };
  await visitor.play("Fix and continue");
  await press("Resume", "Result");
  await press("Fix it and resume", "Result");
  expect(await visitor.status()).toBe("ok");
  expect(await focused(visitor)).toBe("Result");

  await visitor.apply(appWith(""));
  await press("Reset", "App");
  await press("Bring it back", "tab-Server");
  await press("Start the server", "tab-Server");
  await visitor.play("Paging");
  await visitor.openTab("Drafts");
  await press("Delete", "Drafts");
  await press("Undo delete", "Drafts");
  await press("Open", "tab-Call");
});
