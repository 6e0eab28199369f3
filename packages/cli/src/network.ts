// Node's fetch ignores the proxy variables and SSL_CERT_FILE. The command owns its process, so it mends that for every
// request that it makes. An app that uses the library sets its own dispatcher.
import { readFileSync } from "node:fs";
import type { SecureContext } from "node:tls";
import type { Dispatcher } from "undici";

/** Nothing is loaded until the first request, and a mistake in a variable fails only requests. */
export function obeyNetworkVariables(): void {
  const { env } = process;
  const variable = (name: string): string => env[name.toLowerCase()] || env[name] || "";
  const proxies = {
    httpProxy: variable("HTTP_PROXY") || variable("ALL_PROXY"),
    httpsProxy: variable("HTTPS_PROXY") || variable("ALL_PROXY"),
  };
  if (!proxies.httpProxy && !proxies.httpsProxy && !env.SSL_CERT_FILE) return;
  const plain = fetch;
  let ready: Promise<void> | undefined;
  globalThis.fetch = async (...request) => {
    await (ready ??= install(proxies, variable("NO_PROXY")));
    return plain(...request);
  };
}

async function install(given: { httpProxy: string; httpsProxy: string }, noProxy: string): Promise<void> {
  const { Agent, Dispatcher, EnvHttpProxyAgent, setGlobalDispatcher } = await import("undici");
  const { goesDirect } = await import("./no-proxy.js");
  const connect = await trustedCertificates();
  const direct = new Agent({ connect });
  // Plain HTTP goes as curl sends it, since many proxies open tunnels to port 443 alone.
  const options = { noProxy, connect, proxyTls: connect, proxyTunnel: false };
  const agents = new Map<string, Dispatcher>();
  const agentFor = ({ protocol, hostname }: URL): Dispatcher => {
    const proxy = protocol === "https:" ? given.httpsProxy || given.httpProxy : given.httpProxy;
    if (!proxy || goesDirect(hostname, noProxy)) return direct;
    const uri = proxy.includes("://") ? proxy : `http://${proxy}`;
    // The address may hold a password, so the message leaves it out.
    if (!URL.canParse(uri) || !/^(https?|socks5?):/i.test(uri))
      throw new Error("A proxy variable, such as HTTPS_PROXY, is not an http, https or socks5 address");
    const agent = agents.get(uri) ?? new EnvHttpProxyAgent({ ...options, httpProxy: uri, httpsProxy: uri });
    agents.set(uri, agent);
    return agent;
  };
  const router = new Dispatcher();
  router.dispatch = (request, handler) => agentFor(new URL(request.origin ?? "")).dispatch(request, handler);
  setGlobalDispatcher(router);
}

/** What Node trusts, and SSL_CERT_FILE besides. */
async function trustedCertificates(): Promise<{ secureContext?: SecureContext }> {
  const { SSL_CERT_FILE, NODE_EXTRA_CA_CERTS } = process.env;
  if (!SSL_CERT_FILE) return {};
  const tls = await import("node:tls");
  // Node has this from 22.15, and it covers --use-system-ca.
  const { getCACertificates } = tls as { getCACertificates?: () => string[] };
  const files = [SSL_CERT_FILE, NODE_EXTRA_CA_CERTS].flatMap((file) => {
    try {
      return file ? [readFileSync(file, "utf8")] : [];
    } catch {
      // As OpenSSL does. A server whose certificate needed the file is reported as untrusted.
      return [];
    }
  });
  return {
    secureContext: tls.createSecureContext({ ca: [...(getCACertificates?.() ?? tls.rootCertificates), ...files] }),
  };
}
