// A job's fresh folder and site. Fixtures are written, and effects are read, without any of the MCP servers.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { environment, PYTHON } from "./servers.mjs";
import { startSite } from "./site.mjs";

const CREATE_TABLE = `
db = sqlite3.connect(given["path"])
db.execute(f"CREATE TABLE {given['name']} ({given['columns']})")
for row in given["rows"]: db.execute(f"INSERT INTO {given['name']} VALUES ({','.join('?' * len(row))})", row)
db.commit()`;
const QUERY = `print(json.dumps(sqlite3.connect(given["path"]).execute(given["sql"]).fetchall()))`;
const WRITE_WORKBOOK = `
import openpyxl
book = openpyxl.Workbook()
book.remove(book.active)
for name, rows in given["sheets"].items():
    sheet = book.create_sheet(name)
    for row in rows: sheet.append(row)
book.save(given["path"])`;
const READ_WORKBOOK = `
import openpyxl
print(json.dumps({sheet.title: list(sheet.values) for sheet in openpyxl.load_workbook(given["path"])}, default=str))`;

function python(code, given) {
  const program = `import json, sqlite3, sys\ngiven = json.load(sys.stdin)\n${code}`;
  const printed = execFileSync(PYTHON, ["-I", "-c", program], { input: JSON.stringify(given), encoding: "utf8" });
  return printed ? JSON.parse(printed) : undefined;
}

export async function makePlace(job) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "job-")));
  const [home, folder] = [join(root, "home"), join(root, "files")];
  const [repo, database, graph] = [join(folder, "repo"), join(home, "shop.db"), join(home, "memory.jsonl")];
  for (const path of [home, repo]) mkdirSync(path, { recursive: true });
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Sam Rivera\nemail = sam@example.com\n");
  const site = await startSite(job.page);
  const run = (args, env) =>
    execFileSync("git", args, {
      cwd: repo,
      env: { ...environment({ home }), ...env },
      encoding: "utf8",
      stdio: "pipe",
    }).trimEnd();

  const place = {
    root,
    home,
    folder,
    repo,
    database,
    graph,
    origin: site.origin,
    posts: site.posts,
    write(name, content) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), content);
    },
    read: (name, encoding = "utf8") =>
      existsSync(join(folder, name)) ? readFileSync(join(folder, name), encoding) : undefined,
    table: (name, columns, rows) =>
      python(CREATE_TABLE, { path: database, name, columns, rows: rows.map(Object.values) }),
    query: (sql) => python(QUERY, { path: database, sql }),
    writeWorkbook: (name, sheets) => python(WRITE_WORKBOOK, { path: join(folder, name), sheets }),
    readWorkbook: (name) => python(READ_WORKBOOK, { path: join(folder, name) }),
    git: (...args) => run(args),
    /** With a fixed author and date, a commit has the same hash every time. */
    commit({ author, date, message, files }) {
      for (const [name, content] of Object.entries(files)) place.write(join("repo", name), content);
      run(["add", "--all"]);
      const when = `${date}T12:00:00Z`;
      const by = `${author} <${author.split(" ")[0].toLowerCase()}@example.com>`;
      run(["commit", "-q", "-m", message, "--author", by], { GIT_AUTHOR_DATE: when, GIT_COMMITTER_DATE: when });
    },
    writeGraph: (records) => writeFileSync(graph, records.map((record) => JSON.stringify(record)).join("\n")),
    readGraph: () =>
      readFileSync(graph, "utf8")
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
    remove() {
      site.close();
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
  try {
    run(["init", "-q", "-b", "main"]);
    job.seed?.(place);
  } catch (error) {
    place.remove();
    throw error;
  }
  return place;
}
