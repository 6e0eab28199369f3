import { csv, escaped, html, htmlTable, PEOPLE, PRODUCTS, seeded, skuOf } from "./data.mjs";

const random = seeded(5);

const PAGE_SIZE = 6;
const products = PRODUCTS.map((name, at) => ({ sku: skuOf(at), name, cents: random.int(8, 120) * 50 }));
const offers = products.map(({ sku, name, cents }, at) => ({
  sku,
  name,
  ours: cents,
  cents: cents + ({ 2: -150, 7: -50, 10: -200, 16: -125 }[at] ?? random.int(0, 4) * 50),
  inStock: ![5, 10].includes(at),
}));

export const priceCheck = {
  name: "price-check",
  servers: ["playwright", "sqlite"],
  seed: (place) => place.table("products", "sku TEXT PRIMARY KEY, name TEXT, price_cents INTEGER", products),
  page(url) {
    const page = Number(url.searchParams.get("page") ?? 1);
    const shown = offers.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE);
    if (url.pathname !== "/catalogue" || shown.length === 0) return undefined;
    const rows = shown.map(({ sku, name, cents, inStock }) => [
      sku,
      escaped(name),
      `$${(cents / 100).toFixed(2)}`,
      inStock ? "In stock" : "Sold out",
    ]);
    const next = page * PAGE_SIZE < offers.length ? `<a href="/catalogue?page=${page + 1}">Next page</a>` : "";
    return html("Catalogue", `${htmlTable(["SKU", "Product", "Price", "Availability"], rows)}\n${next}`);
  },
  task: ({
    origin,
  }) => `A competitor's catalogue starts at ${origin}/catalogue and runs over several pages. Which products
    do they have in stock for less than our price in the SQLite database, and by how many dollars? Answer as
    {"<sku>": dollars, ...}.`,
  expected: () =>
    Object.fromEntries(
      offers
        .filter(({ cents, ours, inStock }) => inStock && cents < ours)
        .map(({ sku, cents, ours }) => [sku, (ours - cents) / 100]),
    ),
};

const visitors = [
  { name: PEOPLE[3], company: "Mango, Inc.", badge: "B-4410" },
  { name: PEOPLE[1], company: "Alder, Birch & Co", badge: "" },
  { name: PEOPLE[6], company: "Nordlys AS", badge: "B-4471" },
  { name: PEOPLE[7], company: 'The "Corner" Café', badge: "" },
];
const waiting = visitors.filter(({ badge }) => !badge);
const badgeOf = (name) => `B-${5000 + (((PEOPLE.indexOf(name) + 2) * 373) % 1000)}`;
const FORM = `<form method="post" action="/visitors">
<p><label>Full name <input name="name" required></label></p>
<p><label>Company <input name="company" required></label></p>
<button>Register</button>
</form>`;

export const registerVisitors = {
  name: "register-visitors",
  servers: ["playwright", "filesystem"],
  seed: (place) => place.write("visitors.csv", csv([["name", "company", "badge"], ...visitors.map(Object.values)])),
  page(url, posts) {
    if (url.pathname === "/visitors") return html("Register a visitor", FORM);
    const sent = url.pathname === "/sent" && posts[url.searchParams.get("n") - 1];
    if (!sent) return undefined;
    return html(
      "Registered",
      `<p>${escaped(sent.name)} has badge <strong>${badgeOf(sent.name)}</strong>.</p>\n<a href="/visitors">Register another</a>`,
    );
  },
  task: ({ folder, origin }) => `Register the visitors in ${folder}/visitors.csv who have no badge yet, with the form at
    ${origin}/visitors. Leave the file as it is. Tell me the badge that each one gets, as {"<name>": "<badge>", ...}.`,
  expected: () => Object.fromEntries(waiting.map(({ name }) => [name, badgeOf(name)])),
  effects: ({ posts }) => ({
    "one registration for each": [
      posts.map(({ name, company }) => `${name}|${company}`).sort(),
      waiting.map(({ name, company }) => `${name}|${company}`).sort(),
    ],
  }),
};
