// Runs a script that fails after a write, or resumes the run that is named, from a SQLite file. Prints the answer.
import { createCodeCall } from "codecall/core";
import { sqliteStore } from "codecall/stores";

const [resume] = process.argv.slice(2);
let writes = 0;
const codeCall = await createCodeCall({
  tools: { write: { execute: () => ++writes } },
  runs: { store: sqliteStore("runs.db") },
});
const script = `const n = await callTool("write", {}); ${resume ? "return n" : "throw new Error('later')"}`;
console.log(JSON.stringify({ ...(await codeCall.execute({ script, ...(resume && { resume }) })), sent: writes }));
await codeCall.close();
