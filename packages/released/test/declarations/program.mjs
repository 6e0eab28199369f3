import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { API } from "typescript/sync";

const root = join(import.meta.dirname, "../../../..");

export const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));

/** The declaration file of each entry point of the package in that folder, by the name that users import. */
export function entryPointsOf(folder) {
  const scripts = Object.entries(manifestOf(folder).exports).filter(([, file]) => file.endsWith(".js"));
  return new Map(
    scripts.map(([entry, file]) => [`codecall${entry.slice(1)}`, resolve(folder, file.replace(/\.js$/, ".d.ts"))]),
  );
}

/** Gives `work` the compiler's view of these files. The compiler is a process, which ends with the call. */
export function withProgram(files, work) {
  const api = new API({ cwd: root });
  try {
    const { options } = api.parseJsonConfigFileContent(
      { compilerOptions: { target: "es2023", module: "nodenext", types: ["node"], strict: true } },
      { configDirectory: root },
    );
    const program = api.createProgram(files, options);
    return work(program, program.getProject().checker);
  } finally {
    api.close();
  }
}
