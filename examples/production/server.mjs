// One instance. Every instance gets the same environment, but for PORT.
import { CodeCallPlugin } from "codecall";
import { serve, tool, z } from "codecall/host";

function required(name) {
  if (process.env[name]) return process.env[name];
  throw new Error(`Set ${name}. The README beside this file says to what`);
}

const publicUrl = required("PUBLIC_URL");

const listInvoices = tool({
  name: "list_invoices",
  description: "List your invoices",
  inputSchema: {},
  annotations: { readOnlyHint: true },
  rateLimit: { maxRequests: 3, partitionBy: "userId" },
})((_input, { authInfo }) => ({ invoices: [{ id: `${authInfo.user.sub}-1`, cents: 4200 }] }));

const refundInvoice = tool({
  name: "refund_invoice",
  description: "Refund an invoice",
  inputSchema: { id: z.string() },
  authorities: { roles: { any: ["billing"] } },
})(({ id }) => ({ refunded: id }));

await serve(
  {
    info: { name: "billing", version: "1.0.0" },
    tools: [listInvoices, refundInvoice],
    auth: { issuer: required("ISSUER"), jwks: required("JWKS_URL"), audience: publicUrl },
    redis: required("REDIS_URL"),
    plugins: [
      CodeCallPlugin.init({
        toolNames: "portable",
        vm: { preset: "full", callsPerMinute: 600 },
        approvals: { require: "destructive" },
      }),
    ],
  },
  { host: process.env.HOST, port: Number(process.env.PORT ?? 3000), allowedHosts: [publicUrl] },
);
