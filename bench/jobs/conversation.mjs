// One job in one mode, as the model sees it: a task, a listing, and the text of each reply. Recording and replay share it.
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { CLIENTS } from "./clients.mjs";
import { makePlace } from "./place.mjs";
import { SERVER_NAMES } from "./servers.mjs";
import { same } from "./values.mjs";

/** Tokens are counted with these in place of the random folder and port, so that counts repeat. */
const USUAL = { root: "/tmp/job-a1B2c3", port: "41234" };
/** The SQLite server reports its errors as plain results. */
const SQLITE_ERROR = /^(Database error|Error): /;

function showBlock(block) {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[link: ${block.name}, ${block.uri}]`;
  if (block.type !== "resource") return `[${block.type}: ${block.mimeType}]`;
  const { uri, mimeType, text, blob } = block.resource;
  return `[resource: ${uri}, ${mimeType}]\n${text ?? blob}`;
}

const showResult = ({ content, structuredContent }) =>
  content?.length ? content.map(showBlock).join("\n") : JSON.stringify(structuredContent ?? null);

function showListing({ instructions, tools }) {
  return [
    ...instructions.filter(([, text]) => text).map(([server, text]) => `Instructions of ${server}:\n${text}\n`),
    ...tools.map(({ name, description, inputSchema }) => JSON.stringify({ name, description, inputSchema })),
  ].join("\n");
}

function hasFailed({ tool, args }, result, text) {
  if (result.isError) return true;
  if (/^codecall.execute$/.test(tool)) {
    return !["ok", "running"].includes((result.structuredContent ?? JSON.parse(result.content[0].text)).status);
  }
  return /^sqlite[._]/.test(args.tool ?? tool) && SQLITE_ERROR.test(text);
}

export async function openConversation(job, mode, servers = SERVER_NAMES) {
  const place = await makePlace(job);
  const client = await CLIENTS[mode](place, servers).catch((error) => {
    place.remove();
    throw error;
  });
  const { port } = new URL(place.origin);
  const portInAddress = new RegExp(`(?<=(127\\.0\\.0\\.1|localhost):)${port}\\b`, "g");
  const hide = (text) => text.replaceAll(place.root, "{{root}}").replace(portInAddress, "{{port}}");
  const fill = (text, { root, port }) => text.replaceAll("{{root}}", root).replaceAll("{{port}}", port);

  return {
    task: job.task(place).replace(/\s*\n\s*/g, " "),
    listing: showListing(client),
    /** Puts placeholders for this folder and port into a text, and `reveal` takes them out. */
    hide,
    reveal: (text) => fill(text, { root: place.root, port }),
    tokens: (text) => countTokens(fill(hide(text), USUAL), { disallowedSpecial: new Set() }),
    async call({ tool, args }) {
      const result = await client
        .call(tool, args)
        .catch((error) => ({ isError: true, content: [{ type: "text", text: error.message }] }));
      const text = showResult(result);
      return {
        text,
        isError: result.isError === true,
        status: hasFailed({ tool, args }, result, text) ? "failed" : "ok",
      };
    },
    /** An effect is `[what the fixture now holds, what it should hold]`, under a name. */
    judge(answer) {
      const answerRight = same(answer, job.expected(place));
      let wrongEffects;
      try {
        const effects = Object.entries(job.effects?.(place) ?? {});
        wrongEffects = effects.filter(([, [found, wanted]]) => !same(found, wanted)).map(([name]) => name);
      } catch (error) {
        wrongEffects = [`unreadable: ${hide(error.message).split("\n")[0]}`];
      }
      return { right: answerRight && wrongEffects.length === 0, answerRight, wrongEffects };
    },
    async close() {
      await client.close();
      place.remove();
    },
  };
}
