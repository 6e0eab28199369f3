// What the jobs' fixtures are made of. All of it is invented.
export const PEOPLE = [
  "Amara Okafor",
  "Bruno Sá",
  "Chen Wei",
  "Dara O'Neill",
  "Elif Kaya",
  "Farid Haddad",
  "Greta Lund",
  "Hana Sato",
  "Ivan Petrov",
  "Jo Baker",
];
export const COMPANIES = [
  "Alder, Birch & Co",
  "O'Hara Foods",
  "Nordlys AS",
  'The "Corner" Café',
  "Kite Labs",
  "Mango, Inc.",
  "Pier Nine",
  "Quill & Ink",
  "Rowan Tools",
  "Søndag Studio",
];
export const PRODUCTS = [
  "Kettle",
  "Mug, large",
  "Teapot",
  "Grinder",
  "Scale",
  "Filter papers",
  "Tamper",
  "Milk jug",
  "Baker's tray",
  "Thermos",
  "Spoon set",
  "Canister",
  "Dripper",
  "Carafe",
  "Timer",
  "Coaster",
  "Apron",
  "Whisk",
];

/** The same seed gives the same fixture on every machine. */
export function seeded(seed) {
  let state = seed * 7919;
  const int = (low, high) => low + Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * (high - low + 1));
  return { int, pick: (items) => items[int(0, items.length - 1)] };
}

export const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
export const tally = (keys) =>
  Object.fromEntries(keys.map((key) => [key, sum(keys, (other) => Number(other === key))]));
export const day = (offset) => new Date(Date.UTC(2025, 2, 1 + offset)).toISOString().slice(0, 10);
export const skuOf = (at) => `SKU-${101 + at}`;

const csvField = (value) => (/[",\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : value);
export const csv = (rows) => rows.map((row) => `${row.map(String).map(csvField).join(",")}\r\n`).join("");

const ENTITIES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;" };
export const escaped = (text) => String(text).replace(/[&<>"']/g, (character) => ENTITIES[character]);
export const html = (title, body) =>
  `<!doctype html>\n<html lang="en">\n<head><meta charset="utf-8"><title>${title}</title></head>\n<body>\n<h1>${title}</h1>\n${body}\n</body>\n</html>\n`;
export function htmlTable(head, rows) {
  const line = (tag, cells) => `<tr>${cells.map((cell) => `<${tag}>${cell}</${tag}>`).join("")}</tr>`;
  return `<table>\n<thead>${line("th", head)}</thead>\n<tbody>\n${rows.map((row) => line("td", row)).join("\n")}\n</tbody>\n</table>`;
}
