import { expect, onTestFinished, test } from "vitest";
import { serveSite } from "./site.ts";
import { appWith, useSite } from "./visitor.ts";

const site = useSite();

/** Opens the site, and keeps count of the library's Workers, which are the page's nameless module Workers. */
async function visitCounting() {
  const visitor = await site.blank();
  onTestFinished(() => visitor.page.context().close());
  await visitor.page.addInitScript(() => {
    const alive = new Set();
    class Counted extends Worker {
      constructor(url: string, options?: WorkerOptions) {
        super(url, options);
        if (options?.type === "module" && !options.name) alive.add(this);
      }
      override terminate() {
        alive.delete(this);
        super.terminate();
      }
    }
    Object.assign(window, { Worker: Counted, alive });
  });
  await visitor.page.goto(site.url());
  expect(await visitor.status()).toBe("ok");
  return { visitor, alive: () => visitor.page.evaluate<number>("alive.size") };
}

test("the server's Worker starts no Worker itself, which could deadlock in Firefox", async () => {
  const visitor = await site.visitOnce();
  const top = 'globalThis.Worker = class { constructor() { throw new Error("Nested"); } };';
  await visitor.apply(appWith("return { n: 1 };", { top }));
  // Only a long script is validated in a Worker.
  const long = `return ["${"a".repeat(5000)}".length, await callTool("act")];`;
  expect((await visitor.run(long)).result).toEqual([5000, { n: 1 }]);
});

test("a sandbox's Worker ends with a stopped script, and all end with their server", async () => {
  const { visitor, alive } = await visitCounting();
  await visitor.apply(
    appWith("return 1;", { metadata: "annotations: { readOnlyHint: true }", vm: "timeoutMs: 1e6, deadlineMs: 1e6" }),
  );
  const spin = async () => {
    await visitor.send('await callTool("act"); for (;;) {}');
    await visitor.region("Timeline").getByText("act", { exact: true }).waitFor();
  };
  await spin();
  await visitor.page.evaluate("window.before = [...alive]");
  await visitor.press("Stop");
  await expect.poll(() => visitor.page.evaluate("before.some((worker) => !alive.has(worker))")).toBe(true);

  await spin();
  expect(await alive()).toBeGreaterThan(0);
  await visitor.apply('throw new Error("No server");');
  await expect.poll(() => visitor.phase()).toBe("Stopped");
  expect(await alive()).toBe(0);
});

test("a Worker whose file does not load is reported", async () => {
  const visitor = await site.blank();
  onTestFinished(() => visitor.page.context().close());
  const broken = await serveSite({ without: /browser-worker/ });
  onTestFinished(broken.close);
  await visitor.page.goto(broken.url);
  await visitor.status();
  expect(await visitor.region("Result").innerText()).toMatch(/worker ended .*browser-worker/);
});
