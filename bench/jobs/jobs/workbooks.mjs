import { day, PRODUCTS, seeded, skuOf, sum, times } from "./data.mjs";

const random = seeded(3);
const departments = ["Sales", "Support", "R&D", "People Ops", "Facilities", "Marketing"].map((name, at) => {
  const expenses = times(random.int(9, 14), (row) => [
    day(row * 2),
    random.pick(["Travel", "Software", "Meals, team", "Training"]),
    random.int(4, 90) * 10,
    random.pick(["approved", "approved", "approved", "rejected"]),
  ]);
  const spent = sum(expenses, ([, , amount, status]) => (status === "approved" ? amount : 0));
  return { name, expenses, spent, budget: Math.round(spent / 100) * 100 + [300, -400, -200, 100, 500, -700][at] };
});

export const overBudget = {
  name: "over-budget",
  servers: ["excel"],
  seed: (place) =>
    place.writeWorkbook("expenses.xlsx", {
      Budgets: [["Department", "Budget"], ...departments.map(({ name, budget }) => [name, budget])],
      ...Object.fromEntries(
        departments.map(({ name, expenses }) => [name, [["Date", "Item", "Amount", "Status"], ...expenses]]),
      ),
    }),
  task: ({ folder }) => `${folder}/expenses.xlsx has a sheet of budgets, and a sheet of expenses for each department.
    Counting only approved expenses, which departments are over budget, and by how much? Leave the file as it is. Answer as
    {"<department>": amount, ...}.`,
  expected: () =>
    Object.fromEntries(
      departments
        .filter(({ spent, budget }) => spent > budget)
        .map(({ name, spent, budget }) => [name, spent - budget]),
    ),
};

const stock = PRODUCTS.map((name, at) => ({
  sku: skuOf(at),
  name,
  onHand: [1, 4, 8, 11, 13, 16].includes(at) ? random.int(0, 9) : random.int(10, 40),
  minimum: 10,
  target: random.int(4, 8) * 10,
}));
const onOrder = [["SKU", "Product", "Quantity"], ...[4, 6, 13].map((at) => [stock[at].sku, stock[at].name, 25])];
const toOrder = stock
  .filter(({ sku, onHand, minimum }) => onHand < minimum && !onOrder.some(([ordered]) => ordered === sku))
  .map(({ sku, name, onHand, target }) => [sku, name, target - onHand]);

export const restock = {
  name: "restock",
  servers: ["sqlite", "excel"],
  seed(place) {
    place.table("stock", "sku TEXT PRIMARY KEY, name TEXT, on_hand INTEGER, minimum INTEGER, target INTEGER", stock);
    place.writeWorkbook("purchasing.xlsx", { Orders: onOrder });
  },
  task: ({
    folder,
  }) => `Find the products in our SQLite database whose stock is below their minimum. Add a row for each,
    in order of SKU, to the end of the Orders sheet in ${folder}/purchasing.xlsx, with the quantity that brings it up to
    its target. Skip those that the sheet already has. Answer as {"rowsAdded": number, "unitsAdded": number}.`,
  expected: () => ({ rowsAdded: toOrder.length, unitsAdded: sum(toOrder, ([, , units]) => units) }),
  effects: (place) => ({
    "one new row for each": [place.readWorkbook("purchasing.xlsx"), { Orders: [...onOrder, ...toOrder] }],
  }),
};
