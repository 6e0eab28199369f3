// Keeps the declarations that a built checkout's entry points reach, without comments, in ../fixtures/<version>/types.
// Usage: node packages/released/test/declarations/record.mjs [checkout]
import { mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { SymbolFlags } from "typescript/sync";
import { entryPointsOf, manifestOf, withProgram } from "./program.mjs";

const checkout = realpathSync(process.argv[2] ?? ".");
const dist = join(checkout, "dist");
const { name, version, type, imports, exports } = manifestOf(checkout);
const target = join(import.meta.dirname, "../fixtures", version, "types");
const entries = [...entryPointsOf(checkout).values()];

function write(path, text) {
  mkdirSync(dirname(join(target, path)), { recursive: true });
  writeFileSync(join(target, path), text, { flag: "wx" });
}

/** The names in `import { … }` or `export { … }`, which are kept one by one. */
const specifiersOf = (statement) => (statement.importClause?.namedBindings ?? statement.exportClause)?.elements;

withProgram(entries, (program, checker) => {
  const files = program
    .getSourceFileNames()
    .filter((file) => !relative(dist, file).startsWith(".."))
    .map((file) => program.getSourceFile(file));
  const kept = new Set();

  function keep(node) {
    if (kept.has(node) || node.kind === SyntaxKind.SourceFile || !files.includes(node.getSourceFile())) return;
    const isSpecifier = node.kind === SyntaxKind.ImportSpecifier || node.kind === SyntaxKind.ExportSpecifier;
    if (!isSpecifier && node.parent.kind !== SyntaxKind.SourceFile) return keep(node.parent);
    kept.add(node);
    follow(node);
  }

  function follow(node) {
    if (node.kind !== SyntaxKind.Identifier) return void node.forEachChild(follow);
    let symbol = checker.getSymbolAtLocation(node);
    while (symbol) {
      for (const declaration of symbol.declarations) keep(declaration.resolve());
      symbol = symbol.flags & SymbolFlags.Alias ? checker.getImmediateAliasedSymbol(symbol) : undefined;
    }
  }

  for (const { fileName, statements } of files) {
    for (const statement of statements) {
      const exportsAll = statement.kind === SyntaxKind.ExportDeclaration && !statement.exportClause;
      if (entries.includes(fileName)) (specifiersOf(statement) ?? [statement]).forEach(keep);
      else if (exportsAll || statement.kind === SyntaxKind.ModuleDeclaration) keep(statement);
    }
  }

  function print(statement) {
    if (kept.has(statement)) return statement.getText().replace(/^ *\/\*\*[^]*?\*\/\n/gm, "");
    const names = (specifiersOf(statement) ?? []).filter((each) => kept.has(each)).map((each) => each.getText());
    return names.length > 0 ? statement.getText().replace(/\{[^]*\}/, `{ ${names.join(", ")} }`) : [];
  }

  for (const { fileName, statements } of files) {
    const printed = [...statements].flatMap(print);
    // Without `export {}`, a declaration file exports all that it declares.
    if (printed.length > 0) write(relative(dist, fileName), `${printed.join("\n")}\nexport {};\n`);
  }
});

// With a version, the compiler would take this package and today's for the same one.
write("package.json", `${JSON.stringify({ name, type, imports, exports }, null, 2).replaceAll("./dist/", "./")}\n`);
