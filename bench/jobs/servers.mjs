// The eight servers, as a user's client would have them in its config. Each has only the job's folder to work in.
import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";

const here = import.meta.dirname;
export const CACHE = join(here, ".cache");
export const PYTHON = join(CACHE, "python/bin/python");
export const SERVER_NAMES = ["filesystem", "memory", "everything", "git", "sqlite", "time", "excel", "playwright"];

function installed(path) {
  if (!existsSync(path)) throw new Error(`${path} is missing. Run .ci/jobs/install.`);
  return path;
}
const fromPypi = (path, ...args) => ({ command: installed(join(CACHE, path)), args });
const fromNpm = (name, ...args) => ({
  command: process.execPath,
  args: [installed(join(here, "node_modules/.bin", name)), ...args],
});

function chromium() {
  const found = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const path = process.env.CHROMIUM ?? found.find(existsSync);
  if (!path) throw new Error("Chromium is not on the PATH. Run .ci/jobs/install, or set CHROMIUM.");
  return path;
}

/** The job's site is also the browser's proxy, for loopback too, and it forwards nothing. No name resolves. */
function browserConfig({ home, origin }) {
  const launchOptions = {
    executablePath: chromium(),
    headless: true,
    // Chromium does not start as root with its sandbox on.
    chromiumSandbox: process.getuid?.() !== 0,
    proxy: { server: origin, bypass: "<-loopback>" },
    args: [
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
      "--disable-quic",
      "--disable-gpu",
    ],
  };
  const path = join(home, "playwright.json");
  writeFileSync(path, JSON.stringify({ browser: { browserName: "chromium", isolated: true, launchOptions } }));
  return path;
}

const SERVERS = {
  filesystem: ({ folder }) => fromNpm("mcp-server-filesystem", folder),
  memory: ({ graph }) => ({ ...fromNpm("mcp-server-memory"), env: { MEMORY_FILE_PATH: graph } }),
  // One of its tools fetches any URL, unless it is given a list of hosts.
  everything: () => ({ ...fromNpm("mcp-server-everything"), env: { GZIP_ALLOWED_DOMAINS: "none.invalid" } }),
  git: ({ repo }) => fromPypi("python/bin/mcp-server-git", "--repository", repo),
  sqlite: ({ database }) => fromPypi("python-sqlite/bin/mcp-server-sqlite", "--db-path", database),
  time: () => fromPypi("python/bin/mcp-server-time", "--local-timezone", "UTC"),
  excel: ({ folder }) => fromPypi("python/bin/excel-mcp-server", "stdio", "--allow-dir", folder),
  playwright: (place) => fromNpm("playwright-mcp", "--config", browserConfig(place)),
};

export const serverConfig = (name, place) => ({ ...SERVERS[name](place), cwd: place.folder });

/** All that a server or the gateway inherits. */
export const environment = ({ home }) => ({ PATH: process.env.PATH, HOME: home });
