import { loadConfig } from "#gateway";
import { expect, onTestFinished, test, vi } from "vitest";
import { sourceFor } from "../../sources/test/oauth-harness.js";
import { homeForTest } from "./harness.js";

const PASSED = {
  HTTPS_PROXY: "http://proxy.example:1",
  http_proxy: "http://proxy.example:2",
  NO_PROXY: "localhost",
  NODE_EXTRA_CA_CERTS: import.meta.filename,
  SSL_CERT_FILE: "a.pem",
  SSL_CERT_DIR: "certificates",
  REQUESTS_CA_BUNDLE: "b.pem",
  CURL_CA_BUNDLE: "c.pem",
};
const environment = { ...PASSED, all_proxy: "inherited", NODE_TLS_REJECT_UNAUTHORIZED: "0" };
const env = { ALL_PROXY: "own" };

test("the gateway passes proxy and certificate variables on, unless the config sets its own or lists others", () => {
  const { home, configure } = homeForTest();
  const envOf = (root) => {
    configure({ ...root, mcpServers: { a: { command: "x", env } } });
    const { CODECALL_PARENT_CONFIGS: _, ...rest } = (
      loadConfig(undefined, { home, environment }).servers[0].target as any
    ).env;
    return rest;
  };
  expect(envOf({})).toEqual({ ...PASSED, ...env });
  expect(envOf({ environment: { allowed_system_vars: ["PATH"] } })).toEqual(env);
  expect(envOf({ environment: { inherit_system_safe: false } })).toEqual(env);
});

test("so does fromMcpServers", async () => {
  const { home, lines } = homeForTest();
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const [name, value] of Object.entries(environment)) vi.stubEnv(name, value);
  const args = ["-e", `fs.writeFileSync("seen", JSON.stringify(process.env))`];
  await (await sourceFor({ command: process.execPath, args, env, cwd: home })).source.close();
  const [seen] = lines("seen");
  expect(seen).toMatchObject({ ...PASSED, ...env });
  expect([seen.all_proxy, seen.NODE_TLS_REJECT_UNAUTHORIZED]).toEqual([undefined, undefined]);
});
