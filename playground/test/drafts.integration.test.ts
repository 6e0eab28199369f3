import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { appWith, useSite, type Visitor } from "./visitor.ts";

const site = useSite();

async function listed(visitor: Visitor) {
  await visitor.openTab("Drafts");
  return visitor.region("Drafts").locator("code").allTextContents();
}

async function pressIn(visitor: Visitor, draft: string, name: string) {
  await visitor.openTab("Drafts");
  await visitor.page.getByRole("listitem").filter({ hasText: draft }).getByRole("button", { name }).click();
}

test("each kind of edit, made alone on a fresh page, outlasts a reload", async () => {
  const visitor = await site.visitOnce();
  const reloadAfter = async (edit: () => Promise<unknown>) => {
    await visitor.play("A first script");
    await edit();
    await visitor.page.reload();
  };
  for (const tool of ["search", "invoke"]) {
    await reloadAfter(async () => {
      await visitor.choose("Tool", tool);
      await visitor.write("Arguments", `{ "half": "${tool}`);
      await visitor.choose("Tool", "execute");
    });
    await visitor.choose("Tool", tool);
    expect(await visitor.text("Arguments")).toBe(`{ "half": "${tool}`);
  }
  for (const [label, value] of Object.entries({ Mode: "metadata_driven", Preset: "balanced", Tool: "describe" })) {
    await reloadAfter(() => visitor.choose(label, value));
    expect(await visitor.chosen(label)).toBe(value);
  }
  await reloadAfter(async () => {
    await visitor.page.getByText("Other arguments").click();
    await visitor.editor("allowedTools").fill("get_ticket");
  });
  await visitor.page.getByText("Other arguments").click();
  expect(await visitor.editor("allowedTools").inputValue()).toBe("get_ticket");
  expect(await listed(visitor)).toHaveLength(2);
});

test("whatever takes the place of a script says so, and the script can be had back", async () => {
  const visitor = await site.visitOnce();
  await visitor.play("Paging");
  expect(await visitor.count("Bring it back")).toBe(0);
  await visitor.press("Share");
  await expect.poll(() => visitor.page.evaluate(() => location.hash)).not.toBe("");
  const link = await visitor.page.evaluate(() => location.href);

  await visitor.write("Script", "return 1;");
  await visitor.play("Fan-out");
  await visitor.write("Script", "return 2;");
  await visitor.press("Bring it back");
  expect(await visitor.text("Script")).toBe("return 1;");
  await visitor.press("Bring it back");
  expect(await visitor.text("Script")).toBe("return 2;");

  await visitor.page.goto(link);
  await visitor.page.getByText("came from a link").waitFor();
  await visitor.press("Bring it back");
  expect(await visitor.text("Script")).toBe("return 2;");
  await visitor.page.reload();
  expect(await listed(visitor)).toEqual(["return 1;"]);

  await pressIn(visitor, "return 1;", "Delete");
  expect(await listed(visitor)).toEqual([]);
  await visitor.press("Undo delete");
  await pressIn(visitor, "return 1;", "Open");
  await visitor.press("Run");
  expect((await visitor.result()).result).toBe(1);
});

test("an edited app outlasts Reset, a scenario and a reload, and does not start by itself", async () => {
  const visitor = await site.visitOnce();
  await visitor.apply(appWith('return { greeting: "grüße 👋" };'));
  await visitor.run('return callTool("act", {});');
  await visitor.openTab("Server");
  await visitor.press("Reset");
  await visitor.play("Paging");
  await visitor.page.reload();
  await pressIn(visitor, "An edited app", "Open");
  expect(await visitor.phase()).toBe("Not started");
  await visitor.press("Run");
  expect((await visitor.result()).result).toEqual({ greeting: "grüße 👋" });
});

test("two tabs keep their own work, also from one draft, and a closed tab's work is offered", async () => {
  const first = await site.visitOnce();
  await first.write("Script", "return 'both';");
  const second = await site.tabBeside(first);
  await second.press("Bring it back");
  expect(await second.text("Script")).toBe("return 'both';");
  await second.write("Script", "return 'second';");
  await expect.poll(() => listed(second)).toEqual(["return 'both';"]);
  await first.write("Script", "return 'first';");
  await expect.poll(() => listed(second)).toEqual(["return 'first';"]);

  await pressIn(second, "return 'first';", "Delete");
  await expect.poll(() => listed(second)).toEqual(["return 'first';"]);
  await Promise.all([first.page.reload(), second.page.reload()]);
  await Promise.all([first.editor("Script").waitFor(), second.editor("Script").waitFor()]);
  expect([await first.text("Script"), await second.text("Script")]).toEqual(["return 'first';", "return 'second';"]);

  await second.page.close();
  await first.page.goto("about:blank");
  const third = await site.tabBeside(first);
  expect(await third.count("Bring it back")).toBe(1);
  expect((await listed(third)).toSorted()).toEqual(["return 'first';", "return 'second';"]);
});

test("a full storage is reported, the page still holds the work, and other versions' keys are left alone", async () => {
  const visitor = await site.visitOnce();
  const foreign = { "codecall-playground.v3.draft.a": "{}", "codecall-playground.v2.draft.b": "{damaged" };
  await visitor.page.evaluate((entries) => {
    Object.assign(localStorage, entries);
    for (let [size, filler] = [2 ** 23, ""]; size >= 1; size /= 2) {
      try {
        localStorage.setItem("filler", filler + "x".repeat(size));
        filler += "x".repeat(size);
      } catch {
        // A smaller piece may still fit.
      }
    }
  }, foreign);
  await visitor.write("Script", "return 1;");
  await visitor.page.getByRole("alert").getByText("storage is full").waitFor();
  await visitor.play("Paging");
  expect(await listed(visitor)).toEqual(["return 1;"]);

  await visitor.page.evaluate(() => localStorage.removeItem("filler"));
  await pressIn(visitor, "return 1;", "Open");
  expect(await visitor.page.getByRole("alert").count()).toBe(0);
  expect(await visitor.page.evaluate(() => ({ ...localStorage }))).toMatchObject(foreign);
});

test("what 0.1.0 stored opens whole, without the old link that it left in the address", async () => {
  const stored = JSON.parse(readFileSync(new URL("fixtures/0.1.0/session-storage.json", import.meta.url), "utf8"));
  const { fragment, draft, setAside } = JSON.parse(stored["codecall-playground.v1"]);
  const visitor = await site.visitOnce();
  await visitor.page.evaluate(
    ([entries, hash]) => {
      history.replaceState(null, "", hash);
      // This runs after the page's own last write.
      addEventListener("pagehide", () => {
        sessionStorage.clear();
        Object.assign(sessionStorage, entries);
      });
    },
    [stored, fragment],
  );
  await visitor.page.reload();
  await visitor.editor("Script").waitFor();
  expect(await visitor.page.evaluate(() => location.hash)).toBe("");

  await visitor.page.reload();
  for (const { source, script, fields, args } of [draft, ...setAside]) {
    if (script !== draft.script) await pressIn(visitor, script, "Open");
    await visitor.editor("Script").waitFor();
    expect(await visitor.text("Script")).toBe(script);
    expect(await visitor.page.getByPlaceholder("get_ticket, get").inputValue()).toBe(fields.allowedTools ?? "");
    await visitor.choose("Tool", "search");
    expect(await visitor.text("Arguments")).toBe(args.search);
    await visitor.openTab("Server");
    expect(await visitor.text("App source")).toBe(source);
  }
  expect(setAside).toHaveLength(1);
});

test("a draft that 0.2.0 stored opens whole", async () => {
  const stored = JSON.parse(readFileSync(new URL("fixtures/0.2.0/local-storage.json", import.meta.url), "utf8"));
  const [{ draft }] = Object.values<string>(stored).map((text) => JSON.parse(text));
  const visitor = await site.visitOnce();
  await visitor.page.evaluate((entries) => void Object.assign(localStorage, entries), stored);
  await visitor.page.reload();
  await pressIn(visitor, draft.script, "Open");
  await visitor.press("Run");
  expect(await visitor.result()).toMatchObject({ result: { word: "grüße 👋" } });
  expect(await visitor.page.getByPlaceholder("get_ticket, get").inputValue()).toBe("act");
  await visitor.choose("Tool", "search");
  expect(await visitor.text("Arguments")).toBe(draft.args.search);
});
