// Packs the built checkout once, for all the test files here.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export default function pack({ provide }) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), "codecall-package-")));
  const cwd = join(import.meta.dirname, "../..");
  execFileSync("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", scratch], { cwd });
  provide("tarball", join(scratch, readdirSync(scratch)[0]));
  return () => rmSync(scratch, { recursive: true });
}
