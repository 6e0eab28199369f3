import { expect, onTestFinished, test, vi } from "vitest";
import { homeForTest } from "../../../gateway/test/harness.js";
import { protectedServer, sourceFor } from "../../../sources/test/oauth-harness.js";
import { LoginFolder } from "../../../../dist/gateway/src/login-folder.js";
import { readJson, releasesWith } from "../releases.js";

test.each(releasesWith("login.json"))("a login of %s is found and renewed", async (release) => {
  const { name, text } = readJson(release, "login.json");
  const { url, login } = JSON.parse(text);
  const server = await protectedServer();
  server.refresh.set(login.tokens.refresh, "read");

  // A login belongs to its address, so requests for the ports of that day go to today's.
  const moved = { [new URL(url).origin]: server.origin, [login.issuer.issuer]: server.issuer.origin };
  const { fetch } = globalThis;
  const spy = vi.spyOn(globalThis, "fetch").mockImplementation((address, init) => {
    const { origin, pathname } = new URL(String(address));
    return fetch(moved[origin] + pathname, init);
  });
  onTestFinished(() => spy.mockRestore());

  const { home, write } = homeForTest();
  write(`logins/${name}`, text);
  const { call } = await sourceFor({ url }, { logins: { store: new LoginFolder(home) } });
  expect(await call()).toBe("read");
  expect(server.refreshes()).toMatchObject([{ client_id: login.client.client_id, resource: login.resource }]);
});
