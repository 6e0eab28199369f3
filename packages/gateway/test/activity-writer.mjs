// Writes an activity record as a gateway does: node activity-writer.mjs FILE MAX_BYTES NAME LINES [LINES_AT_ONCE]
import { once } from "node:events";
import { ActivityFile } from "../../../dist/gateway/src/activity/activity-file.js";

const [file, maxBytes, caller, lines, atOnce = "1"] = process.argv.slice(2);
const logger = { warn: (message, fields) => console.error(JSON.stringify({ message, ...fields })) };
const activity = new ActivityFile(file, Number(maxBytes), logger);

console.log("ready");
await once(process.stdin.resume(), "end");
for (let index = 0; index < Number(lines); index++) {
  activity.append({ type: "tool_call", executionId: String(index), caller, input: "é".repeat(500), ok: true });
  if ((index + 1) % Number(atOnce) === 0) await activity.flush();
}
await activity.flush();
