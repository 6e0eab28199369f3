import open from "open";

/** Never rejects: a machine may have no browser, and the caller has printed a link as well. */
export async function openInBrowser(url: string): Promise<void> {
  const child = await open(url).catch(() => undefined);
  child?.on("error", () => undefined);
}
