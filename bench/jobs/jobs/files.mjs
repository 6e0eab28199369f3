import { csv, day, escaped, PEOPLE, seeded, sum, tally, times } from "./data.mjs";

const random = seeded(4);

const TESTS = [
  "adds an item",
  "refuses a total < 0",
  'keeps "gift" notes',
  "saves & reloads",
  "handles an empty list",
  "retries once",
];
const OUTCOMES = { 1: "failure", 9: "skipped", 14: "failure", 15: "error", 22: "skipped", 29: "failure", 33: "error" };
const suites = ["auth", "billing", "cart", "export", "search", "shipping"].map((name, suite) => ({
  name,
  path: `reports/${suite % 2 ? "integration" : "unit"}/${name}.xml`,
  cases: TESTS.map((title, at) => ({ title, outcome: OUTCOMES[suite * 6 + at], ms: random.int(5, 900) })),
}));
const DETAILS = {
  failure: '<failure message="expected 3 to be 4"><![CDATA[AssertionError: expected <b>3</b> to be 4]]></failure>',
  error: '<error message="connection refused" type="Error"/>',
  skipped: "<skipped/>",
};
const caseXml = (suite, { title, outcome, ms }) =>
  `  <testcase classname="${suite}" name="${escaped(title)}" time="${ms / 1000}"${outcome ? `>\n    ${DETAILS[outcome]}\n  </testcase>` : "/>"}\n`;

export const failedTests = {
  name: "failed-tests",
  servers: ["filesystem"],
  seed(place) {
    for (const { name, path, cases } of suites) {
      place.write(
        path,
        `<?xml version="1.0" encoding="UTF-8"?>\n<testsuite name="${name}" tests="${cases.length}">\n${cases.map((one) => caseXml(name, one)).join("")}</testsuite>\n`,
      );
    }
    place.write("reports/README.txt", "The nightly build writes these reports.\n");
  },
  task: ({
    folder,
  }) => `Last night's JUnit reports are somewhere under ${folder}/reports. Which tests failed or ended in
    an error, and how many were skipped? Give names as plain text, in the reports' order, and leave out suites with none.
    Answer as {"broken": {"<suite>": ["<test name>", ...]}, "skipped": number}.`,
  expected: () => ({
    broken: Object.fromEntries(
      suites
        .map(({ name, cases }) => [
          name,
          cases.filter(({ outcome }) => ["failure", "error"].includes(outcome)).map(({ title }) => title),
        ])
        .filter(([, titles]) => titles.length > 0),
    ),
    skipped: sum(
      suites.flatMap(({ cases }) => cases),
      ({ outcome }) => Number(outcome === "skipped"),
    ),
  }),
};

const timesheet = times(12, (at) => ({
  person: PEOPLE[at % 4],
  task: random.pick(["Design, first draft", "Review", "Build", "Calls, planning"]),
  hours: random.int(2, 16) / 2,
  billable: at % 5 !== 2,
}));
function mail(subject, date, rows) {
  const attachment = csv([
    ["person", "task", "hours", "billable"],
    ...rows.map(({ person, task, hours, billable }) => [person, task, hours, billable ? "yes" : "no"]),
  ]);
  return [
    "From: Kite Labs <accounts@example.com>",
    "To: sam@example.com",
    `Date: ${new Date(date).toUTCString()}`,
    `Subject: ${subject}`,
    "MIME-Version: 1.0",
    'Content-Type: multipart/mixed; boundary="part"',
    "",
    "--part",
    "Content-Type: text/plain; charset=utf-8",
    "",
    "The timesheet is attached.",
    "--part",
    "Content-Type: text/csv; charset=utf-8",
    'Content-Disposition: attachment; filename="timesheet.csv"',
    "Content-Transfer-Encoding: base64",
    "",
    ...Buffer.from(attachment)
      .toString("base64")
      .match(/.{1,76}/g),
    "--part--",
    "",
  ].join("\r\n");
}

export const mailAttachment = {
  name: "mail-attachment",
  servers: ["filesystem"],
  seed(place) {
    place.write("mail/0412.eml", mail("Timesheet for February", day(1), timesheet.slice(3, 8)));
    place.write("mail/0467.eml", mail("Timesheet for March", day(32), timesheet));
  },
  task: ({ folder }) => `Kite Labs mailed me their timesheet for March as an attachment. The message is saved in
    ${folder}/mail. How many billable hours does each person have? Answer as {"<name>": hours, ...}.`,
  expected: () =>
    Object.fromEntries(
      PEOPLE.slice(0, 4).map((name) => [
        name,
        sum(timesheet, ({ person, hours, billable }) => (person === name && billable ? hours : 0)),
      ]),
    ),
};

const requests = times(700, (at) => ({
  time: new Date(Date.UTC(2025, 2, 3, 9, 0, at * 5)).toISOString().slice(11, 19),
  path: random.pick(["/api/cart", "/api/search", "/api/orders", "/api/login", "/health"]),
  status: random.int(1, 55) === 1 ? random.pick([500, 502, 503]) : random.pick([200, 200, 200, 200, 304, 404]),
  ms: at === 431 ? 7310 : at % 97 === 50 ? random.int(1000, 6000) : random.int(3, 620),
}));

export const bigLog = {
  name: "big-log",
  servers: ["filesystem"],
  seed: (place) =>
    place.write(
      "logs/access.log",
      requests
        .map(({ time, path, status, ms }) => `2025-03-03T${time}Z GET ${path} status=${status} took=${ms}ms\n`)
        .join(""),
    ),
  task: ({ folder }) => `In ${folder}/logs/access.log, how many requests to each path ended with a 5xx status, and which
    request was the slowest of all? Leave out paths with none. Answer as {"errors": {"<path>": count}, "slowest": {"path":
    "...", "ms": number}}.`,
  expected() {
    const [{ path, ms }] = requests.toSorted((a, b) => b.ms - a.ms);
    return {
      errors: tally(requests.filter(({ status }) => status >= 500).map((request) => request.path)),
      slowest: { path, ms },
    };
  },
};
