// Writes docs/console.png. Given a folder, it writes every view there instead: wide and narrow, light and dark.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sqliteStore } from "codecall/stores";
import { fillHistory } from "../../../bench/console/made-up-history.mjs";
import { launchChromium } from "./chromium.ts";
import { ARCHIVE, configWith, connectClient, launchConsole } from "./scene.ts";

const folder = process.argv[2];
const home = mkdtempSync(join(tmpdir(), "home-"));
mkdirSync(join(home, ".codecall"));
writeFileSync(join(home, ".codecall/mcp_config.json"), JSON.stringify(configWith({ waitMs: 0 })));
const store = sqliteStore(join(home, ".codecall/runs.db"));
fillHistory(store, 6000);
const [doubtful] = await store.listRuns({ unknownWrites: true, tool: "billing.*" });
store.close();

const [browser, client, running] = await Promise.all([launchChromium(), connectClient(home), launchConsole(home)]);
try {
  await client.execute({ script: ARCHIVE });
  await client.execute({
    script: `const { done } = await files.write_file({ path: "notes/plan\\u202Edm.sh", content: "Archive the invoices.\\n".repeat(30) });
      if (done) await files.move_file({ source: "notes", destination: "archive/notes" });`,
  });
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, deviceScaleFactor: folder ? 1 : 1.25 });
  await page.goto(running.link);
  await page.getByRole("checkbox", { name: "Call 4", exact: true }).uncheck();
  await page.getByRole("button", { name: "Approve 199", disabled: false }).waitFor();
  await page.mouse.move(0, 0);
  if (!folder) await page.screenshot({ path: join(import.meta.dirname, "../../../docs/console.png") });

  const shoot = async (name: string): Promise<void> => {
    for (const [width, height] of [
      [390, 800],
      [1280, 800],
    ]) {
      for (const colorScheme of ["dark", "light"] as const) {
        await page.setViewportSize({ width, height });
        await page.emulateMedia({ colorScheme });
        await page.screenshot({ path: join(folder, `${name}-${width}-${colorScheme}.png`) });
      }
    }
  };
  if (folder) {
    await shoot("plan");
    await page.getByRole("link", { name: "write_file" }).click();
    await page.getByRole("button", { name: "Approve 1 call", disabled: false }).waitFor();
    await shoot("partial");
    await page.getByRole("button", { name: "Approve 1 call" }).click();
    await page.getByText("Paused").waitFor();
    await shoot("answered");
    await page.getByRole("tab", { name: "Runs" }).click();
    await page.getByRole("table").waitFor();
    await shoot("runs");
    await page.goto(`${running.origin}/#/runs/${doubtful.id}`);
    await page.getByRole("region", { name: "Timeline" }).waitFor();
    await shoot("run");
    await page.getByRole("tab", { name: "Servers" }).click();
    await page.getByRole("button", { name: "Start the servers" }).waitFor();
    await shoot("unstarted");
    await page.getByRole("button", { name: "Start the servers" }).click();
    await page.getByText("Ready").waitFor();
    await page.getByLabel("What a tool should do").fill("rename");
    await page.keyboard.press("Enter");
    await page.getByRole("list", { name: "Hits" }).waitFor();
    await shoot("servers");
    await page.getByRole("tab", { name: "Overview" }).click();
    await page.getByRole("group", { name: "Runs over time" }).getByRole("link").nth(14).focus();
    await shoot("overview");
  }
} finally {
  await Promise.all([browser.close(), client.close(), running.stop()]);
  rmSync(home, { recursive: true });
}
