import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import type { Browser } from "playwright-core";
// The root's Playwright always sends emulation.setMediaFeaturesOverride, which Firefox ESR 153 does not know.
import { firefox } from "playwright-for-firefox";

/** Playwright's own profile turns off updates and safe browsing. These turn off the rest that would use the network. */
const QUIET = {
  "app.normandy.enabled": false,
  "app.shield.optoutstudies.enabled": false,
  "browser.region.network.url": "",
  "browser.region.update.enabled": false,
  "browser.topsites.contile.enabled": false,
  "datareporting.healthreport.documentServerURI": "",
  "dom.push.connection.enabled": false,
  "extensions.blocklist.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.webservice.discoverURL": "",
  "network.captive-portal-service.enabled": false,
  // The tests name their servers by number, so no other host can be found.
  "network.dns.disabled": true,
  "network.proxy.type": 0,
  "network.sntp.pools": "",
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.server": "",
  "toolkit.telemetry.unified": false,
};

/** Drives an ordinary Firefox over WebDriver BiDi, with a new profile and a home of its own. */
export async function launchFirefox(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "firefox-esr"));
  const executablePath = process.env.FIREFOX ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("No firefox-esr is on PATH. Install it, or set FIREFOX to a browser's path.");
  const home = mkdtempSync(join(tmpdir(), "codecall-firefox-"));
  const browser = await firefox.launch({
    channel: "moz-firefox",
    executablePath,
    firefoxUserPrefs: QUIET,
    // A released Firefox takes another settings server only with the last of these.
    env: { HOME: home, PATH: process.env.PATH, MOZ_REMOTE_SETTINGS_DEVTOOLS: "1" },
  });
  browser.on("disconnected", () => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
  // The two releases differ in nothing that the tests use.
  return browser as unknown as Browser;
}
