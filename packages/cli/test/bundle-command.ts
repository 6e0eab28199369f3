import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** A plain tsc leaves the command unbundled, and tests are to run the one that is shipped. */
export default function setup() {
  execFileSync(process.execPath, [join(import.meta.dirname, "../build.mjs")], { stdio: "inherit" });
}
