/** Passed on in either case. Behind a company's proxy, a server that is started without them cannot reach the network. */
export const NETWORK_VARIABLES: readonly string[] = [
  "HTTP_PROXY",
  "HTTPS_PROXY",
  "ALL_PROXY",
  "NO_PROXY",
  "NODE_USE_ENV_PROXY",
  "NODE_USE_SYSTEM_CA",
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
];

/** Programs differ on which case wins, so an inherited `https_proxy` could overrule the config's `HTTPS_PROXY`. */
export function withoutOverridden(inherited: Record<string, string>, given: object): Record<string, string> {
  const taken = Object.keys(given)
    .map((name) => name.toUpperCase())
    .filter((name) => NETWORK_VARIABLES.includes(name));
  return Object.fromEntries(Object.entries(inherited).filter(([name]) => !taken.includes(name.toUpperCase())));
}
