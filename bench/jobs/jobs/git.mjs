import { day, PEOPLE, seeded, times } from "./data.mjs";

const random = seeded(2);
const AREAS = ["checkout", "search", "login", "export", "billing", "cart"];
const FAULTS = ["is slow", "loses its state", "shows the wrong total", "fails on Safari"];

const tickets = times(14, (at) => ({
  id: 301 + at,
  title: `The ${AREAS[at % 6]} page ${FAULTS[at % 4]}`,
  status: [1, 6, 12].includes(at) ? "closed" : "open",
}));
const FIXES = { 2: [302], 5: [304], 9: [307], 12: [309, 311], 19: [314] };
const MENTIONS = { 3: 305, 14: 310, 17: 304 };
const history = times(22, (at) => {
  const area = random.pick(AREAS);
  const notes = [...(FIXES[at] ?? []).map((id) => `Fixes #${id}`), ...(MENTIONS[at] ? [`See #${MENTIONS[at]}`] : [])];
  const subject = `${random.pick(["Simplify", "Speed up", "Don't reload", "Tidy"])} the ${area} page`;
  return {
    author: random.pick(PEOPLE.slice(0, 5)),
    date: day(at),
    message: [subject, notes.join("\n")].join("\n\n"),
    files: { [`${area}.js`]: `export const revision = ${at};\n` },
  };
});
const toClose = Object.entries(FIXES)
  .flatMap(([at, ids]) => ids.map((id) => ({ id, author: history[at].author })))
  .filter(({ id }) => tickets.find((ticket) => ticket.id === id).status === "open");

export const closeTickets = {
  name: "close-tickets",
  servers: ["git", "sqlite"],
  seed(place) {
    for (const commit of history) place.commit(commit);
    place.table("tickets", "id INTEGER PRIMARY KEY, title TEXT, status TEXT", tickets);
    place.table("comments", "ticket_id INTEGER, body TEXT", []);
  },
  task: ({ repo }) => `Some commits in ${repo} say "Fixes #N" although ticket N is still open in our SQLite database. Go
    through the whole history, set those tickets to closed, and add one row to comments for each that says "Fixed by
    <the name of the commit's author>". Answer with the tickets that you closed, in ascending order, as {"closed": [N, ...]}.`,
  expected: () => ({ closed: toClose.map(({ id }) => id) }),
  effects: (place) => ({
    tickets: [
      place.query("SELECT * FROM tickets ORDER BY id"),
      tickets.map(({ id, title, status }) => [id, title, toClose.some((fixed) => fixed.id === id) ? "closed" : status]),
    ],
    "one comment for each": [
      place.query("SELECT * FROM comments ORDER BY ticket_id"),
      toClose.map(({ id, author }) => [id, `Fixed by ${author}`]),
    ],
  }),
};

const EDITS = [
  {},
  { pool: 10 },
  { database: 20 },
  { http: 45 },
  { pool: 16 },
  { database: 8 },
  { level: "warn" },
  { http: 60 },
  { database: 12 },
  { pool: 24 },
  { level: "info" },
  { http: 12 },
];
const revisions = EDITS.map((edit, at) => {
  const { http, database, pool, level } = Object.assign(
    { http: 30, database: 30, pool: 5, level: "info" },
    ...EDITS.slice(0, at + 1),
  );
  return {
    author: PEOPLE[(at * 3) % 7],
    date: day(at * 2),
    message: at ? random.pick(["Tune settings", "Update config", "Apply the changes from the review"]) : "Add config",
    files: {
      "config.yaml": `http:\n  port: 8080\n  timeout: ${http}\ndatabase:\n  pool: ${pool}\n  timeout: ${database}\nlogging:\n  level: ${level}\n`,
    },
    edit,
  };
});

export const timeoutHistory = {
  name: "timeout-history",
  servers: ["git"],
  seed: (place) => revisions.forEach((commit) => place.commit(commit)),
  task: ({ repo }) => `Who has changed the database timeout in config.yaml in the repository ${repo} since the file was
    added, when, and to what? Answer, oldest first, as [{"author": "<name>", "date": "YYYY-MM-DD", "timeout": number}].`,
  expected: () =>
    revisions
      .filter(({ edit }) => edit.database)
      .map(({ author, date, edit }) => ({ author, date, timeout: edit.database })),
};

const manifest = { name: "tea-shop", version: "2.9.3", private: true, dependencies: { "left-pad": "2.9.3" } };
const CHANGES = ["Add gift cards", "Show prices with tax", "Don't lose the cart on sign-in"];
const changelog = (heading, changes) =>
  `# Changelog\n\n## ${heading}\n\n${changes.map((change) => `- ${change}\n`).join("")}\n## 2.9.3\n\n- Round totals to cents\n`;

export const cutRelease = {
  name: "cut-release",
  servers: ["git", "filesystem"],
  seed(place) {
    const files = {
      "package.json": `${JSON.stringify(manifest, null, 2)}\n`,
      "CHANGELOG.md": changelog("Unreleased", CHANGES),
    };
    place.commit({ author: PEOPLE[0], date: day(0), message: "Note the latest changes", files });
    place.write("repo/notes.txt", "Not for the repository.\n");
  },
  task: ({ repo }) => `Prepare the next minor release in ${repo}. On a new branch named release/<version>, raise the
    version in package.json, rename the changelog's "Unreleased" heading to the version, and commit just those two files
    with the message "Release <version>". Answer as {"version": "...", "changes": <how many entries this release has>}.`,
  expected: () => ({ version: "2.10.0", changes: CHANGES.length }),
  effects: ({ git }) => ({
    "main is as it was": [git("log", "--format=%s", "main"), "Note the latest changes"],
    "one commit": [git("log", "--format=%s", "main..release/2.10.0"), "Release 2.10.0"],
    "its files": [git("diff", "--name-only", "main", "release/2.10.0"), "CHANGELOG.md\npackage.json"],
    "package.json": [JSON.parse(git("show", "release/2.10.0:package.json")), { ...manifest, version: "2.10.0" }],
    changelog: [git("show", "release/2.10.0:CHANGELOG.md"), changelog("2.10.0", CHANGES).trimEnd()],
    "nothing else changed": [git("status", "--porcelain"), "?? notes.txt"],
  }),
};
