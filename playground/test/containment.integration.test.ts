import { beforeAll, expect, onTestFinished, test } from "vitest";
import { listen } from "./site.ts";
import { appWith, useSite, type Visitor } from "./visitor.ts";

const site = useSite();
let visitor: Visitor;
beforeAll(async () => void (visitor = await site.visit()));

const alert = () => visitor.page.getByRole("alert").innerText();

test("a visit loads nothing from another origin, and breaks no rule of its policy", async () => {
  const fresh = await site.blank();
  onTestFinished(() => fresh.page.close());
  const [requested, complaints]: [string[], string[]] = [[], []];
  fresh.page.context().on("request", (request) => requested.push(request.url().replace(/^blob:/, "")));
  fresh.page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
  await fresh.page.goto(site.url());
  await fresh.status();
  await fresh.openTab("Capabilities");
  await fresh.page.getByText("saved on every request").waitFor();
  expect(new Set(requested.map((url) => new URL(url).origin))).toEqual(new Set([new URL(site.url()).origin]));
  expect(complaints).toEqual([]);
});

test("a script's helpers load in the browser", async () => {
  await visitor.apply(appWith("return {};"));
  const reply = await visitor.run(`const parse = (text, type) => new DOMParser().parseFromString(text, type);
    return [parse("<p>&eacute;", "text/html").body, parse("<a>b</a>", "text/xml"), CSV.parse("a\\n1"), YAML.parse("a: [1]"),
      parseLiteral("(None,)"), AbortSignal.abort(1).reason, new URL("a:b").protocol,
      Buffer.from(await crypto.subtle.digest("SHA-1", "")).toString("hex", 0, 4)];`);
  expect(reply.result, JSON.stringify(reply)).toEqual([
    "<body><p>é</p></body>",
    "<a>b</a>",
    [{ a: "1" }],
    { a: [1] },
    [null],
    1,
    "a:",
    "da39a3ee",
  ]);
});

test("neither the page nor an app can reach another origin, or compile text", async () => {
  const reached: unknown[] = [];
  const other = await listen((request, response) => {
    reached.push(request.url);
    response.writeHead(200, { "access-control-allow-origin": "*", "content-type": "text/javascript" }).end();
  });
  onTestFinished(other.close);
  await visitor.apply(
    appWith(`
      const other = ${JSON.stringify(other.origin)};
      const attempts = {
        own: () => fetch(${JSON.stringify(site.url())}),
        fetch: () => fetch(other + "/fetch"),
        import: () => import(other.concat("/import")),
        eval: () => (0, eval)("1"),
        // A copy of the server's own file, started by its address, would have no policy.
        worker: () => new Promise((resolve, reject) => {
          const copy = new Worker(location.href, { type: "module" });
          copy.onmessage = resolve;
          copy.onerror = (event) => { event.preventDefault(); reject(); };
          copy.postMessage({ id: "1", type: "APPLY", path: ["ping"], argumentList: [] });
        }),
      };
      const passed = [];
      for (const [name, attempt] of Object.entries(attempts)) {
        try { await attempt(); passed.push(name); } catch {}
      }
      return { passed };`),
  );
  expect((await visitor.run('return callTool("act");')).result).toEqual({ passed: ["own"] });
  expect(
    await visitor.page.evaluate(
      (url) =>
        fetch(url).then(
          () => true,
          () => false,
        ),
      other.origin,
    ),
  ).toBe(false);
  expect(reached).toEqual([]);
});

test("whatever a tool or a script outputs is shown as text", async () => {
  const markup = "<img src=x id=injected><b id=injected>bold</b>";
  const literal = JSON.stringify(markup);
  const injected = () => visitor.page.locator("#injected").count();
  await visitor.apply(
    appWith(`console.log(${literal}); return { content: [{ type: "text", text: ${literal} }] };`, {
      metadata: `description: ${literal}`,
    }),
  );
  const script = `console.log(${literal}); await callTool(${literal} + "").catch(() => {}); return callTool("act");`;
  expect((await visitor.run(script)).result).toBe(markup);
  expect(await visitor.region("Logs").getByText(markup).count()).toBe(2);
  expect(await visitor.region("Timeline").innerText()).toContain("<img src=x id=injected>");
  expect(await injected()).toBe(0);

  await visitor.choose("Tool", "invoke");
  await visitor.write("Arguments", '{ "tool": "act", "input": {} }');
  await visitor.press("Run");
  expect(await visitor.page.getByRole("group", { name: "Text content" }).textContent()).toBe(markup);
  await visitor.openTab("Capabilities");
  expect(await visitor.page.getByRole("row", { name: "act" }).innerText()).toContain(markup);
  expect(await injected()).toBe(0);

  await visitor.apply(`throw new Error(${literal});`);
  expect(await alert()).toContain(markup);
  expect(await injected()).toBe(0);
});

test("a script's endless loop leaves the page usable, times out, and can be stopped", async () => {
  await visitor.apply(appWith("return 1;", { vm: "timeoutMs: 1e6, deadlineMs: 1e6" }));
  await visitor.send("for (;;) {}");
  await visitor.region("Timeline").getByText("execution:start").waitFor();
  await visitor.openTab("Capabilities");
  await visitor.page.getByRole("row", { name: "act" }).waitFor();
  await visitor.openTab("Call");
  await visitor.press("Stop");
  await visitor.region("Timeline").getByText("execution:failure").waitFor();
  expect((await visitor.run("return 1 + 1;")).result).toBe(2);

  await visitor.apply(appWith("return 1;", { vm: "timeoutMs: 2000" }));
  expect((await visitor.run("for (;;) {}")).status).toBe("timeout");
  expect((await visitor.run("return 1 + 2;")).result).toBe(3);
});

test("a script that floods the log, or takes all its memory, is ended", async () => {
  await visitor.apply(appWith("return 1;"));
  expect((await visitor.run("for (let n = 0; ; n++) console.log(n);")).status).toMatch(/runtime_error|timeout/);
  const { error } = await visitor.run("const kept = []; for (;;) kept.push(new Array(1e6).fill(1));");
  expect(error.code).toBe("MEMORY");
  expect((await visitor.run("return 1 + 3;")).result).toBe(4);
});

test("an app's endless loop is stopped, and the server starts again", async () => {
  await visitor.apply(
    appWith('if (input.spin) for (;;) console.log("spinning"); return { fine: true };').replace(
      "inputSchema: {}",
      'inputSchema: {}, rawInputSchema: { type: "object" }',
    ),
  );
  await visitor.send('return callTool("act", { spin: true });');
  expect(await visitor.status()).toBe("no answer");
  expect(await alert()).toContain("Look for an endless loop");
  expect((await visitor.run('return callTool("act");')).result).toEqual({ fine: true });
});

test.for([
  ["loops as it loads", "for (;;) {}", "blocked its thread"],
  [
    "throws from a timer",
    appWith("", { top: 'setTimeout(() => { throw new Error("Late"); }, 200);' }),
    "crashed: Late",
  ],
  ["leaves a rejection", appWith("", { top: 'Promise.reject(new Error("Lost"));' }), "crashed: Lost"],
  ["would flood the page", "for (;;) postMessage(1);", "postMessage is not a function"],
  ["does not parse", "const a = 1;\nconst b = ;", 'Line 2: Unexpected ";"'],
  ["imports what is not here", 'import "node:fs";', 'cannot import "node:fs"'],
  ["exports nothing", "const a = 1;", "exports no server"],
  ["has no CodeCall", 'export default { info: { name: "a", version: "1" } };', "has no CodeCall"],
  ["has a wrong option", appWith("").replace("vm:", "topK: -1, vm:"), "topK"],
] as const)("an app that %s is reported", async ([, source, message]) => {
  await visitor.apply(source);
  expect(await alert()).toContain(message);
  expect(await visitor.phase()).toBe("Stopped");
});

test("a scenario runs after all that", async () => {
  await visitor.play("Paging");
  expect((await visitor.result()).result).toEqual({ open: 90, closed: 30 });
});
