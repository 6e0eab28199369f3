// One turn of an agent in a process of its own: node turn.mjs <index in SDKS> <folder> start|approve
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createCodeCall } from "codecall/core";
import { sqliteStore } from "codecall/stores";
import { SDKS, script } from "./sdks.mjs";
import { REFUND_ALL, shopTools } from "./shop.mjs";

const [index, folder, action, dieAfter] = process.argv.slice(2);
const sdk = SDKS[index];
const write = (line) => {
  appendFileSync(join(folder, "writes"), `${line}\n`);
  if (line === dieAfter) process.kill(process.pid, "SIGKILL");
};
const codeCall = await createCodeCall({
  tools: shopTools(sdk, write),
  runs: { store: sqliteStore(join(folder, "runs.db")) },
  sandbox: { engine: "quickjs" },
});
const file = join(folder, "state");
const { told, asked, state } =
  action === "start"
    ? await sdk.start(codeCall, [script(REFUND_ALL)], { caller: "ann" })
    : await sdk.answer(codeCall, readFileSync(file, "utf8"), true, [], { caller: "ann" });
if (action === "start") writeFileSync(file, state);
console.log(JSON.stringify({ last: told.at(-1), asked }));
await codeCall.close();
