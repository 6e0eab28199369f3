// The console in Chromium, beside a real gateway over stdio whose client has no elicitation.
import { join } from "node:path";
import { createCodeCall } from "codecall/core";
import { approvalInbox, sqliteStore } from "codecall/stores";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { fillHistory } from "../../../bench/console/made-up-history.mjs";
import { homeForTest, makeHome } from "../../gateway/test/harness.js";
import { launchChromium } from "./chromium.ts";
import { ARCHIVE, configWith, connectClient, launchConsole } from "./scene.ts";

const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';

const place = makeHome();
let browser: Browser, store, inbox, running, patient, hasty;
const complaints: string[] = [];

beforeAll(async () => {
  place.configure(configWith({ waitMs: 100_000 }, { DESCRIPTION: `Write ${MARKUP}\u202E` }));
  const noWait = place.write("no-wait.json", configWith({ waitMs: 0 }));
  store = sqliteStore(join(place.home, ".codecall/runs.db"));
  inbox = approvalInbox(store);
  fillHistory(store, 300);
  [browser, running, patient, hasty] = await Promise.all([
    launchChromium(),
    launchConsole(place.home),
    connectClient(place.home),
    connectClient(place.home, ["--config", noWait]),
  ]);
});
afterEach(async () => {
  for (const { id } of await inbox.list()) await inbox.answer(id, "decline");
  expect(complaints.splice(0)).toEqual([]);
});
afterAll(async () => {
  await Promise.all([browser?.close(), running?.stop(), patient?.close(), hasty?.close()]);
  store.close();
  place.remove();
});

/** A new browser profile. An error, a breach of the page's policy or a request elsewhere fails the test. */
async function visit(link = running.link, options = {}): Promise<Page> {
  const page = await browser.newPage(options);
  onTestFinished(() => page.close());
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load")) complaints.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(new URL(link).origin)) complaints.push(request.url());
  });
  await page.goto(link);
  return page;
}

const textOf = (locator: Locator) => expect.poll(async () => (await locator.allTextContents()).join("\n"));
const button = (page: Page, name: string | RegExp) => page.getByRole("button", { name });
const tab = (page: Page, name: string) => page.getByRole("tab", { name });
const outcome = (page: Page) => textOf(page.getByRole("status", { name: "Outcome" }));
const calls = (page: Page) => page.getByRole("list", { name: "Calls" }).getByRole("listitem");
const focused = (page: Page) => page.locator(":focus");

/** Gives the arguments of the writes that the server gets from now on. */
function watchWrites() {
  const all = () => place.lines("mock.log").flatMap(({ args }) => args ?? []);
  const before = all().length;
  return () => all().slice(before);
}
const moves = (...names: string[]) =>
  names.map((source) => `await files.move_file({ source: "${source}", destination: "out" });`).join("\n");

describe("approvals", () => {
  test("a plan of 200 calls appears live, and one approval makes them all in the request that waits", async () => {
    const page = await visit();
    await page.getByText("Nothing waits for approval").waitFor();
    const written = watchWrites();
    const result = patient.execute({ script: ARCHIVE });
    await page.getByRole("heading", { name: "files.move_file, 200 times" }).waitFor();
    await expect.poll(() => page.title()).toBe("(1) CodeCall Console");

    const shown: unknown[] = [];
    for (const first of [4100, 4150, 4200, 4250]) {
      await textOf(calls(page).first()).toContain(`inbox/invoice-${first}.pdf`);
      shown.push(...(await calls(page).locator(".json").allTextContents()).map((json) => JSON.parse(json)));
      if (first < 4250) await button(page, "Next").click();
    }
    expect(shown).toHaveLength(200);
    expect(written()).toEqual([]);

    await button(page, "Skip to the answer").press("Enter");
    await page.keyboard.press("Tab");
    await textOf(focused(page)).toBe("Decline all");
    await button(page, "Approve 200 calls").click();
    expect(await result).toMatchObject({ status: "ok", result: { moved: 200 } });
    expect(written()).toEqual(shown);
    await outcome(page).toBe("You approved 200 calls. ");
    await page.getByRole("link", { name: "See the run" }).click();
    await textOf(page.getByRole("list", { name: "Steps" })).toContain("Approved 200 calls");
  });

  test("by keyboard alone, a call is declined, and the one after it waits for a resume", async () => {
    const written = watchWrites();
    const paused = await hasty.execute({ script: moves("a", "b", "c") });
    expect(paused.status).toBe("paused");
    expect(JSON.stringify(paused)).not.toContain(running.key);
    const page = await visit();
    await textOf(focused(page)).toContain("files.move_file, 3 times");
    const tabTo = async (target: Locator) => {
      for (let presses = 0; !(await target.evaluate((element) => element.matches(":focus"))); presses++) {
        expect(presses).toBeLessThan(12);
        await page.keyboard.press("Tab");
      }
    };
    await tabTo(page.getByRole("checkbox", { name: "Call 2" }));
    await page.keyboard.press("Space");
    await tabTo(page.getByRole("button", { name: "Approve 2, decline 1", disabled: false }));
    expect(await button(page, "for the rest of the run").isDisabled()).toBe(true);
    await page.keyboard.press("Enter");
    await textOf(focused(page)).toMatch(/^You approved 2 of 3 calls, and declined 1\..* resume the run/);

    expect(written()).toEqual([]);
    expect((await hasty.execute({ resume: paused.runId })).status).not.toBe("ok");
    expect(written().map(({ source }) => source)).toEqual(["a"]);
    expect(await hasty.execute({ resume: paused.runId })).toMatchObject({ error: { code: "APPROVAL_DECLINED" } });
    expect((await hasty.execute({ resume: paused.runId, script: moves("a", "c", "d") })).status).toBe("paused");
    await outcome(page).toContain("The run has another question.");
    await hasty.execute({ resume: paused.runId, script: moves("a", "c") });
    expect(written().map(({ source }) => source)).toEqual(["a", "c"]);
  });

  test("a partial plan says so, and allowing its tool covers the run's later calls", async () => {
    const written = watchWrites();
    const script = `const { done } = await files.move_file({ source: "a", destination: "out" }); if (done) ${moves("b")}`;
    const { runId } = await hasty.execute({ script });
    const page = await visit();
    await textOf(page.getByRole("heading", { name: "move_file" })).toContain("Partial plan");
    await textOf(page.getByRole("list", { name: "Notes" })).toContain("line 1");
    await button(page, "Allow this tool for the rest of the run").click();
    await outcome(page).toContain("later calls of the same tools");
    expect((await hasty.execute({ resume: runId })).status).toBe("ok");
    expect(written().map(({ source }) => source)).toEqual(["a", "b"]);
  });

  test("nothing moves when questions come and go, and a second click answers no other", async () => {
    const written = watchWrites();
    await hasty.execute({ script: moves("first") });
    const second = await hasty.execute({ script: moves("second") });
    const page = await visit();
    const rows = page.getByRole("region", { name: "Questions" }).getByRole("link");
    await rows.nth(1).click();
    await textOf(calls(page)).toContain("second");
    const boxes = () =>
      Promise.all([rows.nth(0), rows.nth(1), button(page, "Decline")].map((each) => each.boundingBox()));
    const before = await boxes();

    await inbox.answer((await inbox.list())[0].id, "decline");
    const third = await hasty.execute({ script: moves("third") });
    await textOf(rows.locator(".badge")).toBe("Closed\nWaiting\nWaiting");
    expect(await boxes()).toEqual(before);
    await button(page, "Decline").dblclick({ delay: 200 });
    await textOf(rows.locator(".badge")).toBe("Closed\nDeclined\nWaiting");
    expect(await inbox.list()).toMatchObject([{ runId: third.runId }]);
    await hasty.execute({ resume: second.runId });
    expect(written()).toEqual([]);
  });

  test("a question that has just appeared takes no click, and a late answer is told so", async () => {
    const page = await visit();
    await page.getByText("Nothing waits for approval").waitFor();
    await page.clock.install();
    await page.clock.pauseAt(Date.now() + 60_000);
    await hasty.execute({ script: moves("a") });
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    const approve = button(page, "Approve 1 call");
    await expect.poll(() => page.clock.runFor(20).then(() => approve.count())).toBe(1);
    const answers: string[] = [];
    page.on("request", (request) => request.method() === "POST" && answers.push(request.url()));
    await approve.click({ force: true });

    // The page does not hear of the other answer before it sends its own.
    await page.route("**/api/questions", () => undefined);
    await page.clock.resume();
    expect(await inbox.answer((await inbox.list())[0].id, "decline")).toBe("recorded");
    await approve.click();
    await outcome(page).toContain("Your answer does not count, since this question already had one.");
    expect(answers).toHaveLength(1);
  });

  test("on an app's store, the last of 5,000 calls and the end of a megabyte can be read", async () => {
    const { home } = homeForTest();
    const own = sqliteStore(join(home, "app.db"));
    const sent: unknown[] = [];
    const app = await createCodeCall({
      tools: { tag: { execute: (input) => sent.push(input) }, upload: { execute: () => sent.push("upload") } },
      runs: { store: own },
      approvals: { require: "writes", plan: true, via: ["console"], waitMs: 0 },
      vm: { timeoutMs: 60_000 },
    });
    const apps = await launchConsole(home, ["--no-open", "--store", "app.db"]);
    onTestFinished(() => Promise.all([apps.stop(), app.close()]).then(() => own.close()));
    const script = `for (let id = 1; id < 5000; id++) await callTool("tag", { id });
      await callTool("upload", { text: "0123456789".repeat(100_000) + "\\u200Bthe end" });`;
    expect(await app.execute({ script })).toMatchObject({ status: "paused" });

    const page = await visit(apps.link);
    await page.getByLabel("Shown calls").selectOption("4,951–5,000");
    await button(page, "Show 999,619 more characters").click();
    const whole = await page.getByRole("group", { name: "Arguments of call 5000" }).textContent();
    expect(whole === `{\n  "text": "${"0123456789".repeat(100_000)}\\u200bthe end"\n}`).toBe(true);

    await page.getByLabel("Find in the calls").fill('"id":4999');
    await textOf(calls(page).locator(".json")).toBe('{"id": 4999}');
    await page.getByLabel("Find in the calls").fill("");
    await page.getByLabel("Tool", { exact: true }).selectOption("tag");
    await page.getByLabel("The 4,999 matching calls").uncheck();
    await button(page, "Approve 1, decline 4,999").waitFor();
    await button(page, "Decline all").click();
    await outcome(page).toContain("You declined 5,000 calls.");
    expect(sent).toEqual([]);

    await tab(page, "Servers").click();
    await page.getByText("This console reads an app's store").waitFor();
  });
});

test("markup in scripts, arguments, results and errors stays text, and nothing is invisible", async () => {
  const content = JSON.stringify(`${MARKUP}\u202Egnp.exe\u{E0041}`);
  const script = `await files.write_file({ path: "a", content: ${content} });\nthrow new Error(${content});`;
  const result = patient.execute({ script });
  const page = await visit();
  const isText = async (locator: Locator) => {
    await textOf(locator).toMatch(/<img src=x .*<\/script>\\u202egnp\.exe\\udb40\\udc41/);
    expect(await page.locator("main").locator("img, script").count()).toBe(0);
    expect(await page.locator("body").textContent()).not.toMatch(/\p{Cf}/u);
  };
  await isText(calls(page));
  await button(page, "Approve 1 call").click();
  await result;
  await tab(page, "Runs").click();
  await isText(page.getByRole("row").nth(1));
  await page.getByRole("row").nth(1).click();
  await button(page, "files.write_file").click();
  for (const name of ["Outcome", "Script", "Timeline"]) await isText(page.getByRole("region", { name }));
});

test("runs are paged, filtered and searched, and a run opens with its unknown writes", async () => {
  const page = await visit();
  await tab(page, "Runs").click();
  const shows = async (filter, from = 0) => {
    const runs = (await store.listRuns({ ...filter, limit: from + 50 })).slice(from);
    expect(runs.length).toBeGreaterThan(0);
    await textOf(page.locator(".runs .id code")).toBe(runs.map(({ id }) => id.slice(0, 12)).join("\n"));
  };
  await shows({});
  await button(page, "Older").click();
  await shows({}, 50);
  await button(page, "Newer").click();
  await shows({});
  await page.getByLabel("Search scripts").fill('"c-17');
  await shows({ text: '"c-17' });
  await page.getByLabel("Search scripts").fill("zebra");
  await page.getByText("No run matches.").waitFor();
  await page.getByLabel("Search scripts").fill("");
  await shows({});
  await page.getByLabel("Status").selectOption("Failed");
  await page.getByLabel("Tool, such as").fill("billing.*");
  await shows({ statuses: ["failed"], tool: "billing.*" });
  await page.getByLabel("Unknown writes").check();
  await page.reload();
  await shows({ statuses: ["failed"], tool: "billing.*", unknownWrites: true });

  await page.getByRole("row").nth(1).click();
  await textOf(page.locator(".card h2")).toBe("1 write with an unknown outcome\nOutcome\nScript\nTimeline");
  await textOf(page.getByRole("list", { name: "Unknown writes" })).toMatch(/billing\.refund.*"limit": 50/);
  await page.getByRole("link", { name: "All runs" }).click();
  await expect.poll(() => page.getByLabel("Unknown writes").isChecked()).toBe(true);
});

test("the overview counts the history, and its bars lead to their runs by keyboard", async () => {
  const page = await visit(running.link, { timezoneId: "Asia/Kolkata" });
  await tab(page, "Approvals").focus();
  await page.keyboard.press("End");
  await button(page, "30 days").click();
  const all = await store.listRuns({ limit: 1000 });
  const failed = all.filter(({ status }) => status === "failed").length;
  await textOf(page.locator(".figures")).toMatch(new RegExp(`^${all.length} runs${failed} failed`));
  await textOf(page.getByRole("region", { name: "Slowest tools" }).getByRole("link").first()).toBe("billing.refund");
  await textOf(page.getByRole("region", { name: "Most failing tools" })).toContain("db.read_query");
  await textOf(page.getByRole("region", { name: "Tokens" })).toMatch(/An estimate\d+K tokens, roughly/);

  await page.keyboard.press("Tab");
  for (let back = 0; back < 3; back++) await page.keyboard.press("ArrowLeft");
  const [, count] = /: (\d+) runs?/.exec(await focused(page).getAttribute("aria-label"));
  await page.keyboard.press("Enter");
  await page.getByRole("search").waitFor();
  await expect.poll(() => page.locator(".runs tbody tr").count()).toBe(Number(count));
});

test("servers start only when asked, and show their state, each tool's rule and the model's search", async () => {
  const started = place.seen("started").length;
  const page = await visit();
  await tab(page, "Servers").click();
  await page.getByText("the console's own connections").waitFor();
  expect(place.seen("started")).toHaveLength(started);
  await button(page, "Start the servers").click();
  await textOf(page.locator(".server-list li")).toMatch(/filesReady4 tools.*githubDown.*GITHUB_TOKEN.*wikiDisabled/s);
  expect(place.seen("started")).toHaveLength(started + 1);
  await textOf(page.locator(".tools .badge")).toBe("Allow\nAsk\nAsk\nDeny");
  await textOf(page.getByRole("row", { name: "write_file" })).toContain(`${MARKUP}\\u202e`);

  await page.getByLabel("What a tool should do").fill("rename or delete");
  await page.keyboard.press("Enter");
  await textOf(page.getByRole("list", { name: "Hits" }).locator(".tool")).toBe("files.move_file");
  await textOf(page.getByRole("list", { name: "also told" })).toContain('"github" is unavailable');
});

test("no view is wider than a phone, and the colours follow the system", async () => {
  const { runId } = await hasty.execute({ script: moves("x".repeat(300), "y") });
  const page = await visit(running.link, { viewport: { width: 320, height: 640 }, colorScheme: "dark" });
  const views = { "": ".calls", runs: ".runs", [`runs/${runId}`]: ".timeline", servers: ".card", overview: ".plot" };
  for (const [path, part] of Object.entries(views)) {
    if (path) await page.goto(`${running.origin}/#/${path}`);
    await page.locator(part).first().waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(320);
  }
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  expect(await background()).toBe("rgb(17, 21, 20)");
  await page.emulateMedia({ colorScheme: "light" });
  expect(await background()).toBe("rgb(245, 246, 245)");
});

test("the key leaves the address and is in no cookie, a ticket works once, and a stopped console says so", async () => {
  const own = await launchConsole(place.home);
  onTestFinished(own.stop);
  const headers = { authorization: `Bearer ${own.key}` };
  const { ticket } = await (await fetch(`${own.origin}/api/tickets`, { method: "POST", headers })).json();
  const page = await visit(own.origin);
  await page.getByText("This page needs the console's key").waitFor();
  await page.goto(`${own.origin}/#ticket=${ticket}`);
  await page.getByText("Nothing waits for approval").waitFor();
  expect([page.url(), await page.context().cookies()]).toEqual([`${own.origin}/`, []]);

  await textOf((await visit(`${own.origin}/#ticket=${ticket}`)).getByRole("alert")).toContain("has been used");
  await textOf((await visit(`${own.origin}/#key=${running.key}`)).getByRole("alert")).toContain("is not that of");
  await Promise.all([
    page.waitForResponse((response) => response.status() === 401),
    page.goto(`${own.origin}/#key=wrong`),
  ]);
  await page.reload();
  await textOf(page.getByRole("status", { name: "Connection" })).toBe("Live");
  await own.stop();
  await textOf(page.getByRole("status", { name: "Connection" })).toBe("Not connected");
});
