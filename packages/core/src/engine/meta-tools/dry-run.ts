/** Whether a meta-tool's argument is `dryRun`, in any spelling. However it is spelt, whoever sends it expects no write. */
export function isDryRunKey(key: string): boolean {
  return /^dry[_-]?run$/i.test(key);
}

export function asksForDryRun(given: Record<string, unknown>): boolean {
  return Object.entries(given).some(([key, value]) => isDryRunKey(key) && value && value !== "false");
}
