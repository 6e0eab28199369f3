import { createSandbox } from "#sandbox";

/** Ends a test run by saying why isolated-vm's tests were skipped, if they were. */
export default async function setup() {
  const sandbox = await createSandbox({ engine: "auto", maxActive: 1, maxQueued: 0 });
  await sandbox.close();
  if (sandbox.engine === "isolated-vm") return;
  return () => console.log(`Skipped: the tests on isolated-vm. Those on QuickJS ran.\n${sandbox.engineReason}.`);
}
