// Reads a turn as a model types it: JSON, or blocks in which a script needs no escaping.
const HEADER = /^@@ +(\S+) *(.*)$/;
const isRecord = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

export function parseJson(text, what) {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Error(`${what} is not JSON: ${cause.message}`, { cause });
  }
}

function parseBlocks(text) {
  const blocks = [];
  for (const line of text.split(/\r?\n/)) {
    const [, tool, json] = HEADER.exec(line) ?? [];
    if (tool) blocks.push({ tool, json, lines: [] });
    else if (blocks.length > 0) blocks.at(-1).lines.push(line);
    else throw new Error('A call starts with a line such as: @@ tool_name {"argument": 1}');
  }
  return blocks.map(({ tool, json, lines }) => {
    const body = lines.join("\n").trim();
    const isScript = /^codecall.execute$/.test(tool) && body !== "";
    const args = parseJson((isScript ? json : `${json}\n${body}`).trim() || "{}", `The input of ${tool}`);
    return { tool, args: isScript ? { ...args, script: body } : args };
  });
}

export function parseTurn(typed) {
  const text = typed.trim();
  const calls = text.startsWith("@@") ? parseBlocks(text) : [parseJson(text, "The turn")].flat();
  const isCall = (call) =>
    isRecord(call) && typeof call.tool === "string" && isRecord(call.args) && Object.keys(call).length === 2;
  if (calls.length === 0 || !calls.every(isCall)) {
    throw new Error('A turn is one or more calls, each {"tool": "name", "args": {...}}.');
  }
  return calls;
}
