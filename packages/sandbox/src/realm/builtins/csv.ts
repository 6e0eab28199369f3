// Papa Parse splits and quotes the cells. Headers are handled here, where a cell that has no column is an error.
import Papa from "papaparse";
import { requireOptions, requireText, setField } from "./parsing.js";

interface Options {
  readonly delimiter?: string;
  /** Whether the first row names the columns. */
  readonly header?: boolean;
  /** The columns' names. Other libraries spell `header` this way, so it may be a boolean too. */
  readonly columns?: readonly string[] | boolean;
  readonly skipEmptyLines?: boolean;
}

type Row = Record<string, unknown>;

export const CSV = { parse, stringify };

function parse(input: unknown, options: Options = {}): Row[] | string[][] {
  const text = requireText(input, "CSV.parse");
  requireOptions(options, ["header", "delimiter", "columns", "skipEmptyLines"], "CSV.parse");
  const given = namesIn(options);
  const { header = !given && options.columns !== false, skipEmptyLines } = options;
  const all = split(text, delimiterIn(options));
  // In a file of one column, an empty line is an empty cell.
  const skips = skipEmptyLines ?? all.some((cells) => cells.length > 1);
  const rows = skips ? all.filter((cells) => cells.length > 1 || cells[0] !== "") : all;
  if (!header && !given) return rows;

  const first = header ? rows.shift() : undefined;
  const names = distinct(given ?? first ?? []);
  return rows.map((cells) => {
    if (cells.length > names.length && cells.slice(names.length).some((cell) => cell !== "")) {
      throw new SyntaxError(
        `CSV.parse: row ${all.indexOf(cells) + 1} has ${cells.length} cells for ${names.length} columns. Check the delimiter, or pass { header: false } to get arrays`,
      );
    }
    const row: Row = {};
    names.forEach((name, index) => setField(row, name, cells[index] ?? null));
    return row;
  });
}

function split(text: string, delimiter: string): string[][] {
  const lines = withLineFeeds(text.replace(/^\ufeff?[\r\n]*/, ""), delimiter);
  let end = lines.length;
  while (lines[end - 1] === "\n") end--;
  const {
    data,
    errors: [error],
  } = Papa.parse<string[]>(lines.slice(0, end), { delimiter, newline: "\n" });
  if (error) throw new SyntaxError(`CSV.parse: ${error.message} in row ${(error.row ?? 0) + 1}`);
  return data;
}

/** Papa Parse takes one kind of line ending for a whole file, and a file that was appended to may have several. */
function withLineFeeds(text: string, delimiter: string): string {
  if (!text.includes("\r")) return text;
  const before = delimiter.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const quotedCellOrEnding = new RegExp(`(?<=^|[\\r\\n]|${before})(?:"[^"]*")+|\\r\\n?`, "g");
  return text.replace(quotedCellOrEnding, (match) => (match[0] === '"' ? match : "\n"));
}

/** A repeated name gets the first number that no other column has: `id`, `id_2`. */
function distinct(names: readonly string[]): string[] {
  const taken = new Set(names);
  const counts = new Map<string, number>();
  return names.map((name) => {
    let count = (counts.get(name) ?? 0) + 1;
    while (count > 1 && taken.has(`${name}_${count}`)) count++;
    counts.set(name, count);
    return count === 1 ? name : `${name}_${count}`;
  });
}

function stringify(rows: unknown, options: Options = {}): string {
  requireOptions(options, ["header", "delimiter", "columns"], "CSV.stringify");
  const isRow = (row: unknown): boolean => typeof row === "object" && row !== null && !(Symbol.iterator in row);
  if (!Array.isArray(rows) || !(rows.every(Array.isArray) || rows.every(isRow))) {
    throw new TypeError("CSV.stringify needs an array of objects, or an array of arrays");
  }
  const { header = options.columns !== false } = options;
  const keyed = rows.length > 0 && !Array.isArray(rows[0]);
  const names = namesIn(options) ?? (keyed ? [...new Set(rows.flatMap(Object.keys))] : []);
  const cellsOf = (row: Row): unknown[] => names.map((name) => (Object.hasOwn(row, name) ? row[name] : undefined));
  const table: (readonly unknown[])[] = [
    ...(header && names.length > 0 ? [names] : []),
    ...(keyed ? rows.map(cellsOf) : rows),
  ];
  if (table.length === 0) return "";
  // A lone empty cell would look like a blank line.
  const narrow = table.some((cells) => cells.length === 1);
  const settings = { delimiter: delimiterIn(options), newline: "\n", quotes: (cell: string) => narrow && cell === "" };
  return `${Papa.unparse(
    table.map((cells) => Array.from(cells, textOf)),
    settings,
  )}\n`;
}

function textOf(cell: unknown): string {
  if (cell === null || cell === undefined) return "";
  if (typeof cell !== "object") return String(cell);
  if (cell instanceof Date) return cell.toISOString();
  return JSON.stringify(cell, (_, value: unknown) =>
    value instanceof Set || value instanceof Map ? [...value] : value,
  );
}

function namesIn({ columns }: Options): readonly string[] | undefined {
  if (columns === undefined || typeof columns === "boolean") return undefined;
  if (Array.isArray(columns) && columns.every((name) => typeof name === "string")) return columns;
  throw new TypeError("The columns of a CSV must be an array of names");
}

/** Papa Parse would use a comma in place of one that it cannot take. */
function delimiterIn({ delimiter = "," }: Options): string {
  if (typeof delimiter === "string" && /^[^"\r\n\ufeff]+$/.test(delimiter)) return delimiter;
  throw new TypeError("The delimiter of a CSV must be a string without quotes or line breaks");
}
