import open from "open";

/**
 * Opens an http or https address, which may come from a server. Never rejects: a machine may have no browser, and the
 * caller has printed the address as well.
 */
export async function openInBrowser(url: string): Promise<void> {
  if (!/^https?:\/\//.test(url)) return;
  // An editor's remote terminal sets it to a program that opens the browser on the user's own machine.
  const { BROWSER } = process.env;
  const child = await open(url, BROWSER ? { app: { name: BROWSER } } : {}).catch(() => undefined);
  child?.on("error", () => undefined);
}
