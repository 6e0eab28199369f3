import { escaped, html, htmlTable, PEOPLE } from "./data.mjs";

const entity = (name, entityType, observations) => ({ type: "entity", name, entityType, observations });
const relation = (from, relationType, to) => ({ type: "relation", from, to, relationType });
const inOrder = (records) =>
  records
    .map(({ name, entityType, observations, from, relationType, to }) =>
      JSON.stringify(name ? [name, entityType, observations] : [from, relationType, to]),
    )
    .sort();

const ROLES = [
  "Director",
  "Lead, payments",
  "Lead: platform",
  "Engineer",
  "Designer",
  "Engineer",
  "Analyst",
  "Engineer",
];
const staff = ROLES.map((role, at) => ({ name: PEOPLE[at], role, manager: PEOPLE[[-1, 0, 0, 1, 1, 2, 0, 2][at]] }));
const known = [
  entity(PEOPLE[0], "person", ["Director", "Prefers mail"]),
  entity(PEOPLE[2], "person", [ROLES[2]]),
  relation(PEOPLE[2], "reports_to", PEOPLE[0]),
];
const newcomers = staff.filter(({ name }) => !known.some((record) => record.name === name));
const staffYaml = ({ name, role }, indent) => {
  const reports = staff.filter(({ manager }) => manager === name).map((report) => staffYaml(report, `${indent}    `));
  return `${indent}- name: ${name}\n${indent}  role: ${/[:,]/.test(role) ? `"${role}"` : role}\n${reports.length > 0 ? `${indent}  reports:\n${reports.join("")}` : ""}`;
};

export const rememberStaff = {
  name: "remember-staff",
  servers: ["filesystem", "memory"],
  seed(place) {
    place.write("org.yaml", `# Who reports to whom\n${staffYaml(staff[0], "")}`);
    place.writeGraph(known);
  },
  task: ({
    folder,
  }) => `Add the people in ${folder}/org.yaml who are not yet in the knowledge graph. Each is an entity of
    type "person" whose one observation is their role, exactly as written, with a "reports_to" relation to their manager.
    Answer with the names that you added, in alphabetical order, as {"added": ["<name>", ...]}.`,
  expected: () => ({ added: newcomers.map(({ name }) => name).sort() }),
  effects: (place) => ({
    graph: [
      inOrder(place.readGraph()),
      inOrder([
        ...known,
        ...newcomers.flatMap(({ name, role, manager }) => [
          entity(name, "person", [role]),
          relation(name, "reports_to", manager),
        ]),
      ]),
    ],
  }),
};

const SERVICES = {
  "orders-db": { team: "Data & Storage", needs: [] },
  "users-db": { team: "Data & Storage", needs: [] },
  ledger: { team: "Payments", needs: ["orders-db"] },
  invoicing: { team: "Payments", needs: ["ledger", "mailer"] },
  mailer: { team: "Platform", needs: ["users-db"] },
  accounts: { team: "Identity", needs: ["users-db", "mailer"] },
  checkout: { team: "Web & Apps", needs: ["ledger", "accounts"] },
  storefront: { team: "Web & Apps", needs: ["checkout", "search"] },
  search: { team: "Discovery", needs: [] },
  forecasts: { team: "Analytics", needs: ["invoicing"] },
};
const teams = [...new Set(Object.values(SERVICES).map(({ team }) => team))];
const onCall = (team, week) => PEOPLE[(teams.indexOf(team) * 3 + week) % PEOPLE.length];
const isHit = (name) => SERVICES[name].needs.some((need) => need === "orders-db" || isHit(need));

export const whoToPage = {
  name: "who-to-page",
  servers: ["memory", "filesystem"],
  seed(place) {
    place.writeGraph(
      Object.entries(SERVICES).flatMap(([name, { team, needs }]) => [
        entity(name, "service", [`Owned by ${team}`]),
        ...needs.map((need) => relation(name, "depends_on", need)),
      ]),
    );
    const weeks = [9, 10, 11];
    const person = (name) => `<a class="person" href="/people/${PEOPLE.indexOf(name)}">${escaped(name)}</a>`;
    const rows = teams.map((team) => [escaped(team), ...weeks.map((week) => person(onCall(team, week)))]);
    place.write(
      "wiki/on-call.html",
      html("On call", htmlTable(["Team", ...weeks.map((week) => `Week ${week}`)], rows)),
    );
  },
  task: ({
    folder,
  }) => `orders-db goes down for maintenance in week 10. The knowledge graph has our services, their owners
    and what they depend on. Which teams own a service that depends on orders-db, directly or not, and who is on call for
    each that week? The rota is saved as ${folder}/wiki/on-call.html. Answer as {"<team>": "<person>", ...}.`,
  expected: () =>
    Object.fromEntries(
      Object.keys(SERVICES)
        .filter(isHit)
        .map((name) => [SERVICES[name].team, onCall(SERVICES[name].team, 10)]),
    ),
};
