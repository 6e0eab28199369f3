// Writes docs/playground.png from the built site.
import { join } from "node:path";
import { launchChromium, serveSite } from "./site.ts";

const [browser, site] = await Promise.all([launchChromium(), serveSite()]);
try {
  const page = await browser.newPage({ viewport: { width: 1360, height: 810 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(120_000);
  const succeeded = page.getByRole("status", { name: "Status" }).getByText("ok");
  await page.goto(site.url);
  await succeeded.waitFor();
  await page.getByRole("button", { name: "Fan-out" }).click();
  await succeeded.waitFor();
  // The first call of a server also warms it up.
  await page.getByRole("button", { name: "Run", exact: true }).click();
  await succeeded.waitFor();
  await page.mouse.move(0, 0);
  await page.screenshot({ path: join(import.meta.dirname, "../../docs/playground.png") });
} finally {
  await browser.close();
  site.close();
}
