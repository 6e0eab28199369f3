import { CodeCallPlugin } from "codecall";
import { type ServerConfig, tool } from "codecall/host";

const sign = tool({ name: "sign", inputSchema: {} })((_input, { authInfo }) => ({ by: authInfo.user?.sub }));

export const config: ServerConfig = {
  info: { name: "desk", version: "1.0.0" },
  tools: [sign],
  plugins: [CodeCallPlugin.init({ vm: { preset: "full" }, approvals: { require: "writes" } })],
  auth: {
    issuer: "https://login.example.com",
    audience: "desk",
    verify: (token) => (token === "good" ? { sub: "ann" } : undefined),
  },
  logging: { level: "warn" },
};
