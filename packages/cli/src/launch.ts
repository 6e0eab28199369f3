// The command as it is shipped: build.mjs makes this dist/cli/src/main.js. It runs the bundle from compiled code.
import { createRequire } from "node:module";
import { cacheFolder } from "./cache-folder.js";
import { runCached } from "./code-cache.js";

/** Each runs other parts of the bundle, and so has a cache of its own. */
const COMMANDS = ["stdio", "serve", "exec", "search", "doctor", "types"];
/** These only read, and like the help they leave nothing behind. */
const READING = ["runs", "scripts"];

const require = createRequire(import.meta.url);
const bundle = require.resolve("../bundle/command.cjs");
const command = process.argv.slice(2).find((word) => COMMANDS.includes(word) || READING.includes(word));
const isCached = command !== undefined && COMMANDS.includes(command) && !process.env.NODE_DISABLE_COMPILE_CACHE;
const folder = isCached ? cacheFolder() : undefined;

// For the libraries outside the bundle. Node has this from 22.8.
if (folder) (require("node:module") as { enableCompileCache?(folder: string): unknown }).enableCompileCache?.(folder);
// Node applies a source map only to a file that it has loaded itself.
if (folder && command && !process.sourceMapsEnabled) runCached(bundle, folder, command);
else require(bundle);
