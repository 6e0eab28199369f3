// Makes a round's request. Each write that it intends has an id of its own, and a script that runs once sends none of
// them twice, except after a plain refusal.

const EXECUTE = {
  prelude: "const call = (tool, args) => callTool(`shop.${tool}`, args);",
  wait: "await ",
  keys: ["Math.random()", "crypto.randomUUID()"],
  fanOut: (list, step) => `await Promise.all(${list}.map(async (id) => { ${step} }));`,
};

const CODE_EXECUTION = {
  prelude: `const take = (slot) => {
  if (slot.ok && !slot.result.isError) return slot.result;
  throw Object.assign(new Error("Call failed: " + JSON.stringify(slot)), { code: slot.error?.code });
};
const call = (tool, args) => take(call_tool("shop", tool, args));`,
  wait: "",
  keys: ["Math.random()"],
  fanOut: (list, _step, { args, guard }) =>
    `for (const slot of call_tools(${list}.map((id) => ({ server: "shop", tool: "pay", args: ${args} })))) { ${guard("take(slot);")} }`,
};

/** Every run of ten rounds has each of these, so that a short test meets them all. */
const KINDS = ["any", "background", "any", "counted", "code", "any", "invoke", "counted", "background", "any"];

/** `rates` are the shares of calls that the upstream server fails, and `delayMs` is the longest that it takes. */
export function planRound(number, random) {
  const kind = KINDS[number % KINDS.length];
  const ids = [];
  const newIds = (count) =>
    Array.from({ length: count }, () => `r${number}-w${ids.push(`r${number}-w${ids.length + 1}`)}`);
  const rates = {
    refusal: random.pick([0, 0.15, 0.3]),
    timeout: random.pick([0, 0, 0.2]),
    failedRead: kind === "counted" ? 0.3 : random.pick([0, 0.2]),
  };
  const plan = { number, kind, ids, rates, delayMs: kind === "background" ? 200 : random.pick([0, 5, 20]) };
  if (kind === "invoke")
    return { ...plan, tool: "codecall_invoke", args: { tool: "shop.pay", input: { id: newIds(1)[0] } } };

  const dialect = kind === "code" ? CODE_EXECUTION : EXECUTE;
  // A counter that skips a failed item gives the later ones other arguments when that item is tried again.
  const fixed = kind === "counted" ? { shape: "loop", reads: true, catches: true, counts: true } : {};
  const parts = Array.from({ length: kind === "counted" ? 1 : random.between(1, 3) }, () =>
    partOf(newIds(kind === "counted" ? 6 : random.between(1, 5)), dialect, random, fixed),
  );
  const throws = kind === "counted" || random.chance(0.7);
  const script = [
    dialect.prelude,
    "const caught = [];\nlet count = 0;",
    ...parts,
    ...(throws ? ['if (caught.length > 0) throw new Error("Caught: " + caught.join());'] : []),
    "return { caught };",
  ].join("\n");
  if (kind === "code") return { ...plan, tool: "code_execution", args: { code: script } };
  return { ...plan, tool: "codecall_execute", args: { script, ...(kind === "background" && { background: true }) } };
}

function partOf(ids, { wait, keys, fanOut }, random, fixed) {
  const { shape, reads, catches, counts } = {
    shape: random.pick(["loop", "fan-out"]),
    reads: random.chance(0.5),
    catches: random.chance(0.5),
    counts: random.chance(0.25),
    ...fixed,
  };
  const fields = [
    "id",
    reads && `amount: (${wait}call("get", { id })).amount`,
    random.chance(0.4) && `key: ${random.pick(keys)}`,
    random.chance(0.3) && `at: ${random.pick(["Date.now()", "new Date().toISOString()"])}`,
    counts && "n: ++count",
  ];
  const args = `{ ${fields.filter(Boolean).join(", ")} }`;
  const guard = (code) => (catches ? `try { ${code} } catch (error) { caught.push(error.code ?? "ERROR"); }` : code);
  const pay = `${wait}call("pay", args);`;
  const retried = `try { ${pay} } catch (error) { if (!error.message.includes("declined")) throw error; ${pay} }`;
  const step = guard(`const args = ${args}; ${random.chance(0.2) ? retried : pay}`);
  const all = JSON.stringify(ids);
  const list = !fixed.shape && random.chance(0.25) ? `(${wait}call("unpaid", { ids: ${all} })).ids` : all;
  return shape === "loop" ? `for (const id of ${list}) { ${step} }` : fanOut(list, step, { args, guard });
}
