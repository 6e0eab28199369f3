// npm run bench:load [-- --seconds 300 --clients 64 --kill-every-ms 500]
// Loads one server on loopback, stops by itself, and exits with 1 if any check fails.
import { fork } from "node:child_process";
import { once } from "node:events";
import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { startIssuer } from "../../examples/production/issuer.mjs";
import { connect } from "./client.mjs";

const defaults = { seconds: "300", clients: "64", "kill-every-ms": "500" };
const options = Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]);
const { values } = parseArgs({ options: Object.fromEntries(options) });
const [seconds, clientCount, killEveryMs] = Object.keys(defaults).map((name) => Number(values[name]));
if (!(seconds >= 10 && clientCount >= 2 && killEveryMs >= 10)) {
  throw new RangeError("Give at least 10 --seconds, 2 --clients and 10 --kill-every-ms");
}

const loadBefore = loadavg()[0];
const issuer = await startIssuer("load");
const server = fork(new URL("server.mjs", import.meta.url), [JSON.stringify({ auth: issuer.auth, killEveryMs })], {
  execArgv: ["--expose-gc"],
});
const exited = once(server, "exit");
const died = exited.then(([code, signal]) => Promise.reject(new Error(`The server ended: ${signal ?? code}`)));
const whileAlive = (work) => Promise.race([work, died]);
// The server closes when this process ends.
setTimeout(
  () => {
    throw new Error("The run did not end in time");
  },
  (seconds + 180) * 1000,
).unref();

const [{ url, engine }] = await whileAlive(once(server, "message"));
const counts = { scripts: 0, requests: 0, runaways: 0, foreignResumes: 0, leaks: 0 };
const tally = { ...counts, refusals: {}, wrong: [], latencies: [] };
const clients = await Promise.all(
  Array.from({ length: clientCount }, async (_, at) => {
    const name = `caller-${at}`;
    return connect({ url, name, token: await issuer.token({ sub: name }), modern: at % 2 === 0 }, tally);
  }),
);
const began = performance.now();
await whileAlive(Promise.all(clients.map((client) => client.sendUntil(began + seconds * 1000))));
const elapsed = (performance.now() - began) / 1000;
server.send("report");
const [books] = await whileAlive(once(server, "message"));
server.kill("SIGTERM");
const [exitCode] = await exited;
await Promise.all([...clients.map((client) => client.close()), issuer.close()]);

const quantile = (numbers, at) => numbers.toSorted((a, b) => a - b)[Math.floor(at * (numbers.length - 1))];
const quarters = (field) =>
  [0, 1, 2, 3].map((at) => {
    const size = books.samples.length / 4;
    const part = books.samples.slice(Math.floor(at * size), Math.floor((at + 1) * size));
    return quantile(
      part.map((sample) => sample[field] / 2 ** 20),
      0.5,
    );
  });
const [heap, rss] = [quarters("heap"), quarters("rss")];
const show = (numbers) => numbers.map((number) => number?.toFixed(1)).join(", ");

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false; // There is no such process.
  }
}

console.log(`Node ${process.versions.node}, ${engine}, ${availableParallelism()} cores (${cpus()[0].model})`);
console.log(`Load average before the run: ${loadBefore.toFixed(1)}`);
console.log(
  `${clientCount} clients for ${elapsed.toFixed(0)} s: ${tally.scripts} scripts, ${(tally.scripts / elapsed).toFixed(0)} a second`,
);
console.log(`Right answers: ${tally.latencies.length}. Runaways stopped: ${tally.runaways}`);
console.log(`Children killed: ${engine === "quickjs" ? "none, since QuickJS runs in threads" : books.kills}`);
console.log(`Refusals, then resumed: ${JSON.stringify(tally.refusals)}`);
console.log(
  `Time to the right answer, ms (median, 99th percentile): ${show([0.5, 0.99].map((at) => quantile(tally.latencies, at)))}`,
);
console.log(`Server heap after collection, MiB by quarter: ${show(heap)}`);
console.log(`Server resident memory, MiB by quarter: ${show(rss)}`);
console.log(`Most children at once: ${Math.max(...books.samples.map(({ children }) => children))}\n`);

const checks = {
  "Every script got its right answer, or was a runaway and was stopped": tally.wrong.length === 0 && tally.runaways > 0,
  [`No caller saw another's data, nor any of ${tally.foreignResumes} runs that it tried to resume`]: tally.leaks === 0,
  "No write was repeated": books.repeatedWrites === 0,
  [`Each of ${tally.requests} executions has one opening and one closing audit event`]:
    books.started === tally.requests && books.closed === tally.requests && books.closedTwice + books.neverClosed === 0,
  "From the second quarter to the last, the heap grew under 5% and resident memory under 15%":
    heap[3] < heap[1] * 1.05 && rss[3] < rss[1] * 1.15,
  "The server logged no warning or error": books.errorsLogged.length === 0,
  "The pool emptied, and SIGTERM left no child": books.stillInPool === 0 && exitCode === 0 && !books.pids.some(isAlive),
};
for (const [claim, holds] of Object.entries(checks)) console.log(`${holds ? "ok  " : "FAIL"} ${claim}`);
if (tally.wrong.length > 0) console.log(`\n${tally.wrong.length} wrong answers, such as:`);
for (const problem of [...tally.wrong.slice(0, 5), ...books.errorsLogged]) console.log(JSON.stringify(problem));
process.exitCode = Object.values(checks).every(Boolean) ? 0 : 1;
