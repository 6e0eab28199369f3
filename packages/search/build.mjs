// Inlines natural's stemmers and stop words as dist/search/src/words/natural.js, typed by src/words/natural.d.ts.
// Depending on the package itself would bring its database drivers into every install.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const natural = dirname(createRequire(import.meta.url).resolve("natural/package.json"));
const stopWordsIso = createRequire(join(natural, "package.json")).resolve("stopwords-iso");
const { de, ko } = JSON.parse(readFileSync(stopWordsIso, "utf8"));
const outfile = fileURLToPath(new URL("../../dist/search/src/words/natural.js", import.meta.url));

const stemmer = (file) => `require("./stemmers/${file}")`;
const stopWords = (suffix) => `require("./util/stopwords${suffix}").words`;
const besideEnglish = (words) => [stemmer("porter_stemmer"), `[...${stopWords("")}, ...${words}]`];
const languages = {
  en: [stemmer("porter_stemmer"), stopWords("")],
  de: [stemmer("porter_stemmer_de"), `require("stopwords-iso").de`],
  ja: besideEnglish(stopWords("_ja")),
  ko: besideEnglish(`require("stopwords-iso").ko`),
  zh: besideEnglish(stopWords("_zh")),
};
for (const code of ["es", "fa", "fr", "it", "nl", "no", "pt", "ru", "sv", "uk"]) {
  languages[code] = [stemmer(`porter_stemmer_${code}`), stopWords(`_${code}`)];
}
const entries = Object.entries(languages).map(
  ([code, [stems, stops]]) => `${code}: () => ({ stemmer: ${stems}, stopWords: ${stops} })`,
);

const leaveOutUnused = {
  name: "leave-out-unused",
  setup(bundler) {
    bundler.onResolve({ filter: /\/tokenizers\/|^stopwords-iso$/ }, ({ path }) => ({ path, namespace: "unused" }));
    bundler.onLoad({ filter: /./, namespace: "unused" }, ({ path }) => ({
      contents: `module.exports = ${path === "stopwords-iso" ? JSON.stringify({ de, ko }) : "class {}"};`,
    }));
  },
};

const { outputFiles, metafile } = await build({
  stdin: { contents: `export const languages = { ${entries.join(", ")} };`, resolveDir: join(natural, "lib/natural") },
  absWorkingDir: natural,
  bundle: true,
  format: "esm",
  charset: "utf8",
  minify: true,
  metafile: true,
  write: false,
  logLevel: "error",
  plugins: [leaveOutUnused],
});

// Files of natural have their own authors, and a few their own licence, so each distinct header is kept.
const headers = Object.keys(metafile.inputs)
  .filter((path) => path.startsWith("lib/"))
  .map((path) => /\/\*([^]*?)\*\//.exec(readFileSync(join(natural, path), "utf8"))?.[1].trim() ?? "")
  .filter((header) => /copyright|licen[cs]e/i.test(header));
const notices = new Set([
  `Stemmers and stop words of natural.\n\n${readFileSync(join(natural, "LICENSE.txt"), "utf8").trim()}`,
  "German and Korean stop words of stopwords-iso, by Gene Diaz, under the same MIT licence.",
  ...headers,
]);

mkdirSync(dirname(outfile), { recursive: true });
writeFileSync(outfile, `/*!\n${[...notices].join("\n\n---\n\n")}\n*/\n${outputFiles[0].text}`);
