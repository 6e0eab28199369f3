import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, start } from "../../gateway/test/harness.js";
import { findSecrets } from "../../../dist/sources/src/upstream/find-secrets.js";
import { Secrets } from "../../../dist/sources/src/upstream/secrets.js";

const RANDOM = "q7Zx93kLm20PvB4nR8sT1wYc";
const maskWith = ({ url, headers = {}, args = [], env = {} }: any, text) =>
  new Secrets(
    findSecrets(url ? { kind: "http", url: new URL(url), headers } : ({ kind: "stdio", args, env } as any)),
  ).mask(text);
const at = "https://a.example/mcp";

test.each([
  [{ env: { GITHUB_TOKEN: "plainword" } }, "plainword"],
  [{ env: { PGPASSWORD: "hunter2" } }, "hunter2"],
  [{ env: { STRIPE_KEY: "rk_live_42" } }, "rk_live_42"],
  [{ env: { ANYTHING: RANDOM } }, RANDOM],
  [{ env: { AWS_SECRET_ACCESS_KEY: `/${RANDOM}+${RANDOM}` } }, `/${RANDOM}+${RANDOM}`],
  [{ env: { DATABASE_URL: "mongodb://ann:p%40ss@a:1,b:2/shop" } }, "p@ss"],
  [{ env: { DB: "Server=db;User Id=ann;Password=hunter2;" } }, "hunter2"],
  [{ env: { MCP_HEADERS: '{"Authorization":"Bearer ntn_word"}' } }, "ntn_word"],
  [{ env: { PRIVATE_KEY: `-----BEGIN KEY-----\n${RANDOM}\n-----END KEY-----` } }, RANDOM],
  [{ args: ["--api-key", "plainword"] }, "plainword"],
  [{ args: ["--accessToken=plainword"] }, "plainword"],
  [{ args: ["run", "-e", "SLACK_TOKEN=xoxb-word"] }, "xoxb-word"],
  [{ args: ["--header", "Authorization: Bearer plainword"] }, "plainword"],
  [{ args: ["-c", "server --password 'two words' --port 80"] }, "two words"],
  [{ args: ["postgresql://ann:hunter2@db/shop"] }, "hunter2"],
  [{ args: [RANDOM] }, RANDOM],
  [{ url: at, headers: { Authorization: "Bearer plainword" } }, "plainword"],
  [{ url: at, headers: { Authorization: `Basic ${btoa("ann:hunter2")}` } }, "hunter2"],
  [{ url: at, headers: { "X-Api-Key": "plainword" } }, "plainword"],
  [{ url: at, headers: { Cookie: "theme=dark; sid=abc12345x" } }, "abc12345x"],
  [{ url: `${at}?tavilyApiKey=a%2Fb-word` }, "a/b-word"],
  [{ url: `https://a.example/s/${RANDOM}/mcp` }, RANDOM],
])("%j holds the secret %j", (server, secret) => {
  expect(maskWith(server, `It refused <${secret}>.`)).toBe("It refused <[redacted]>.");
});

test("ordinary values stay in an error", () => {
  const env = {
    HOME: "/home/ann",
    PWD: "/srv/app2024",
    USER: "postgres",
    USE_TOKEN: "true",
    PORT: "8080",
    TOKEN_SERVER: "9090",
    TOKEN_EXPIRY: "thirty-days",
    MAX_TOKENS: "4096",
    AUTH_MODE: "oauth2-device",
    TOKEN_URL: "https://id.example/oauth2/token",
    GOOGLE_APPLICATION_CREDENTIALS: "/etc/gcp/key.json",
    JIRA_PROJECT_KEY: "PLATFORM",
    NOTION_DATABASE_ID: "1a2b3c4d5e6f7a8b9c0d1e2f3a4b5c6d",
    MODEL: "text-embedding-3-small-20240125",
  };
  const args = ["-y", "@modelcontextprotocol/server-filesystem@2026.8.31", "--token-file", "tokens", "--no-auth"];
  args.push("stdio", "mcp-server-postgres16", "C:\\Users\\ann", `image@sha256:${"a1".repeat(32)}`, "--key", "./id.pem");
  args.push("--no-token", "serve", "--ask-password", "@acme/server");
  const text = [...Object.values(env), ...args].join(" ");
  expect(maskWith({ env, args }, text)).toBe(text);
  const headers = { Accept: "application/json", "X-Api-Version": "2026-07-28" };
  const url = "https://a.example/v1/mcp?readonly=true&toolsets=issues";
  expect(maskWith({ url, headers }, `${url} application/json 2026-07-28`)).toBe(`${url} application/json 2026-07-28`);
});

test("a secret is known when it is encoded, cut short or added later, but not inside another word", () => {
  const secret = 'p/é "ss&word+1';
  const secrets = new Secrets([secret, "test"]);
  const forms = [
    "p%2F%C3%A9%20%22ss%26word%2B1",
    "p%2f%c3%a9+%22ss%26word%2b1",
    String.raw`p/é \"ss&word+1`,
    String.raw`p\/\u00e9 \"ss&word+1`,
    String.raw`p/é \\\"ss&word+1`,
  ];
  expect(forms.map((form) => secrets.mask(form))).toEqual(forms.map(() => "[redacted]"));
  expect(secrets.mask('the latest tests: test, pw%3Dtest, p/é "ss&w...')).toBe(
    "the latest tests: [redacted], pw%3D[redacted], [redacted]...",
  );
  for (let n = 0; n < 65; n++) secrets.add(`rotating-token-${n}.`, undefined);
  expect(secrets.mask("rotating-token-0. rotating-token-64. test")).toBe("rotating-token-0. [redacted] [redacted]");
});

test("what a server quotes of its secrets reaches no log, status, model or record, but its results are whole", async () => {
  const server = (...flags) => ({
    command: process.execPath,
    args: [join(import.meta.dirname, "leaky-server.mjs"), "--api-key", "from-the-args", ...flags],
    env: { SHOP_TOKEN: "from/the+env" },
  });
  const { invoke, execute, search, status, logs, gateway, home, host } = await start({
    logging: { level: "debug" },
    mcpServers: { a: server(), dead: server("--dies") },
  });
  await gateway.upstreams.connect();
  const said = "no [redacted] or [redacted] or [redacted] for --api-key";
  const progress: unknown[] = [];
  const seen = [
    await invoke("a.throws", {}, { onprogress: (report) => progress.push(report) }),
    await invoke("a.reports"),
    await execute("await a.throws({})"),
    await execute("await a.reports({})"),
    status("dead"),
    progress,
  ];
  for (const each of seen) expect(JSON.stringify(each)).toContain(said);
  expect(seen[2].error.details).toEqual({ [said]: [said] });
  await eventually(() => expect(logs.filter(({ text }) => text === said).length).toBeGreaterThan(2));

  seen.push(await search("anything"), logs);
  await gateway.activity.flush();
  const files = readdirSync(join(home, ".codecall")).filter((name) => /^(activity|runs\.db)/.test(name));
  const records = files.map((name) => readFileSync(join(home, ".codecall", name), "latin1")).join();
  expect(records).toContain(said);
  expect(JSON.stringify(seen) + records).not.toMatch(/from.{1,3}the/);
  const { content } = await host.callTool("codecall_invoke", { tool: "a.succeeds", input: {} });
  expect(content[0].text).toContain("from/the+env");
});
