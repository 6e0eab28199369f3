// What a release leaves in Redis, and the servers that both it and today's code use it from.
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { serving } from "../../../cli/test/command.js";
import { homeForTest, mock } from "../../../gateway/test/harness.js";
import { startRedis } from "../../../host/test/redis-server.js";
import { httpClient } from "../../../host/test/support.js";
import { ANN, ASKABLE, startDesk } from "./runs.js";

/** Redis gives members and scores in turn, or in pairs, by the version of its protocol. */
const pairsOf = (reply) => reply.flat().flatMap((member, at, all) => (at % 2 ? [] : [[member, all[at + 1]]]));

/** A Redis for one test. `load` moves the times that Redis compares with its clock, as if `dump` was `ageMs` ago. */
export async function openRedis() {
  const { url } = await startRedis();
  const redis = new Redis(url);
  onTestFinished(() => redis.disconnect());
  const names = async () => (await redis.keys("*")).sort();
  return {
    url,
    names,
    async dump() {
      const keys = {};
      const readers = {
        list: (key) => redis.lrange(key, 0, -1),
        hash: (key) => redis.hgetall(key),
        set: async (key) => ({ $set: await redis.smembers(key) }),
        zset: async (key) => ({ $zset: await redis.zrange(key, 0, -1, "WITHSCORES") }),
      };
      for (const key of await names()) keys[key] = await readers[await redis.type(key)](key);
      return { at: Date.now(), keys };
    },
    async load({ at, keys }, ageMs = 0) {
      const moved = (time) => Number(time) - at + Date.now() - ageMs;
      for (const [key, value] of Object.entries<any>(keys)) {
        if (Array.isArray(value)) await redis.rpush(key, ...value.map(moved));
        else if (value.$set) await redis.sadd(key, ...value.$set);
        else if (value.$zset) {
          const scoreOf = key.includes(":share-expiry:") ? moved : Number;
          for (const [member, score] of pairsOf(value.$zset)) await redis.zadd(key, scoreOf(score), member);
        } else {
          const times = ["#until", "#marks-until"].filter((name) => value[name]);
          await redis.hset(key, { ...value, ...Object.fromEntries(times.map((name) => [name, moved(value[name])])) });
        }
      }
    },
  };
}

const PARTITIONS = ["global", "userId", "session", "ip"];

/** Each tool named by_… allows two calls a minute, and so do scripts. The server counts every call too. */
export async function startLimited(url) {
  const caller = { authContext: { ...ANN.authContext, sessionId: "s-1" }, metadata: { clientIp: "192.0.2.1" } };
  const { host } = await startDesk({
    server: { redis: url, throttle: { global: { maxRequests: 100, partitionBy: "userId" } } },
    mode: "metadata_driven",
    vm: { callsPerMinute: 2 },
  });
  const script = `return callTool("look", { id: "counted" }).then(() => "ok", (error) => error.code)`;
  return {
    /** Makes one request under each limit, and gives "ok" or the code of its refusal. */
    async useEach() {
      const outcomes = {};
      for (const by of PARTITIONS) {
        const call = host.callTool(`by_${by}`, { id: by }, caller);
        outcomes[by] = await call.then(
          () => "ok",
          ({ code }) => code,
        );
      }
      const { structuredContent } = await host.callTool("codecall:execute", { script }, caller);
      return { ...outcomes, scripts: structuredContent.result };
    },
  };
}

export const STORED_SCRIPT = `
  const user: string = call_tool("git-hub", "get_user", { username: input.user }).result.name;
  const word = call_tool("git-hub", "ping", {}).result.content[0].text;
  const first = call_tool("git-hub", "close_issue", { id: 1, note: [Math.random(), Date.now()] }).result.closed;
  const rest = call_tools([2, 3].map((id) => ({ server: "git-hub", tool: "close_issue", args: { id, at: Date.now() } })));
  const over = call_tools([{ server: "git-hub", tool: "ping", args: {} }])[0].error.code;
  ({ user, word, closed: [first, ...rest.map((slot) => slot.result.closed)], over });`;

/** The scripts are parked at their second question. */
export const GATEWAY_REQUESTS = {
  code_execution: { script: "close", input: { user: "ada" }, options: { max_tool_calls: 5 } },
  codecall_execute: {
    script: `
      const first = await git_hub.close_issue({ id: 4, note: [Math.random(), Date.now()] });
      return [first, await callTool("git-hub.close_issue", { id: 5 })];`,
  },
  codecall_invoke: { tool: "git-hub.close_issue", input: { id: 6 } },
};

/** `codecall serve`, whose caller is its API key. */
export async function startGateway(url) {
  const place = homeForTest();
  place.configure({
    enable_code_execution: true,
    redis: url,
    codecall: { approvals: { require: "writes" } },
    mcpServers: { "git-hub": mock() },
  });
  const gateway = await serving(place, [], { CODECALL_API_KEY: "key" });
  onTestFinished(() => gateway.stop());
  const client = await httpClient(`${gateway.origin}/mcp`, { ...ASKABLE, headers: { "x-api-key": "key" } });
  return {
    write: place.write,
    calls: () => place.lines("mock.log").flatMap(({ called, args }) => (called ? `${called} ${args.id}` : [])),
    send: (name, more = {}): Promise<any> =>
      client.callTool({ name, arguments: GATEWAY_REQUESTS[name], ...more }, { allowInputRequired: true }),
  };
}
