import type { Browser, BrowserContext, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from "vitest";
import { launchFirefox } from "./firefox.ts";
import { launchChromium, serveSite } from "./site.ts";

const IN_FIREFOX = process.env.PLAYGROUND_BROWSER === "firefox";

/** Uses the page by its roles and labels, as a person does. */
export class Visitor {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  press(name: string) {
    return this.page.getByRole("button", { name, exact: true }).first().click();
  }

  openTab(name: string) {
    return this.page.getByRole("tab", { name }).click();
  }

  choose(label: string, value: string) {
    return this.page.getByRole("combobox", { name: label }).selectOption(value);
  }

  editor(name: string) {
    return this.page.getByRole("textbox", { name, exact: true });
  }

  async write(editor: string, text: string) {
    await this.editor(editor).press("ControlOrMeta+a");
    if (!IN_FIREFOX) return this.page.keyboard.insertText(text);
    // BiDi cannot insert text. Playwright edits the DOM instead, and that adds a line.
    await this.editor(editor).evaluate((element, pasted) => {
      const clipboardData = { getData: () => pasted };
      element.dispatchEvent(Object.assign(new Event("paste", { bubbles: true, cancelable: true }), { clipboardData }));
    }, text);
  }

  /** Only the lines that are in view. */
  async text(editor: string) {
    return (await this.editor(editor).locator(".cm-line").allTextContents()).join("\n");
  }

  chosen(label: string) {
    return this.page.getByRole("combobox", { name: label }).inputValue();
  }

  count(button: string) {
    return this.page.getByRole("button", { name: button, exact: true }).count();
  }

  phase() {
    return this.page.getByRole("status", { name: "Server" }).textContent();
  }

  region(name: string) {
    return this.page.getByRole("region", { name, exact: true });
  }

  /** Waits for the call to end. */
  async status() {
    const ended = this.page.getByRole("status", { name: "Status" }).filter({ hasText: /^(?!running)./ });
    return ended.textContent();
  }

  async result() {
    await this.status();
    const shown = this.page.getByRole("group", { name: "Structured content" });
    expect(await shown.count(), await this.region("Result").innerText()).toBe(1);
    return JSON.parse((await shown.textContent()) ?? "");
  }

  async play(scenario: string) {
    await this.openTab("Call");
    await this.press(scenario);
  }

  async send(script: string) {
    await this.openTab("Call");
    await this.choose("Tool", "execute");
    await this.write("Script", script);
    await this.press("Run");
  }

  async run(script: string) {
    await this.send(script);
    return this.result();
  }

  async apply(source: string) {
    await this.openTab("Server");
    await this.write("App source", source);
    await this.press("Apply");
  }
}

/** A browser and the built site, for one file of tests. An uncaught error in a page fails the test. */
export function useSite() {
  let browser: Browser;
  let site: Awaited<ReturnType<typeof serveSite>>;
  const errors: Error[] = [];
  beforeAll(async () => {
    [browser, site] = await Promise.all([IN_FIREFOX ? launchFirefox() : launchChromium(), serveSite()]);
  });
  afterEach(() => expect(errors.splice(0)).toEqual([]));
  afterAll(async () => {
    await browser?.close();
    site?.close();
  });
  async function newTab(context: BrowserContext) {
    const page = await context.newPage();
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => errors.push(error));
    return new Visitor(page);
  }
  return {
    url: () => site.url,
    async blank(options: BrowserContextOptions = {}) {
      return newTab(await browser.newContext({ viewport: { width: 1400, height: 900 }, ...options }));
    },
    /** Another tab of the same browser, on the site. */
    async tabBeside({ page }: Visitor) {
      const visitor = await newTab(page.context());
      await visitor.page.goto(site.url);
      expect(await visitor.status(), await visitor.region("Result").innerText()).toBe("ok");
      return visitor;
    },
    /** As `visit`, for one test. */
    async visitOnce(options?: BrowserContextOptions) {
      const visitor = await this.visit(options);
      onTestFinished(() => visitor.page.context().close());
      return visitor;
    },
    /** Opens the site, and waits for its first scenario. */
    async visit(options?: BrowserContextOptions) {
      const visitor = await this.blank(options);
      await visitor.page.goto(site.url);
      expect(await visitor.status(), await visitor.region("Result").innerText()).toBe("ok");
      return visitor;
    },
  };
}

/** The source of an app with one tool, `act`, whose handler has this body. */
export function appWith(body: string, { top = "", metadata = "", vm = "" } = {}) {
  return `import { CodeCallPlugin } from "codecall";
import { tool } from "codecall/host";
${top}
const act = tool({ name: "act", inputSchema: {}, ${metadata} })(async (input, context) => { ${body} });
const plugins = [CodeCallPlugin.init({ vm: { preset: "full", ${vm} } })];
export default { info: { name: "test", version: "1" }, tools: [act], plugins };`;
}
