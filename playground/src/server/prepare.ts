// Runs first in the server's Worker, before any library has looked at its surroundings.
import { config } from "zod";

// Only a Worker made from a blob inherits the page's content security policy. An app could otherwise start this file
// by its address, and hand it code to run under none.
if (location.protocol !== "blob:") throw new Error("The server's Worker must be started from a blob");

// The MCP SDK's schema validator builds a URL from the parts of `location`, and throws on those of a blob.
Object.defineProperty(self, "location", { value: new URL(import.meta.url) });

// V8 keeps ten frames, which may all be a library's. The app's own line is then further down.
Error.stackTraceLimit = 50;

// Zod tries `new Function` when the first schema is made, which the policy reports.
config({ jitless: true });
