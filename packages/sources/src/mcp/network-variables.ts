const PROXIES = ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"];

/** How programs reach the network behind a company's proxy. A server that is started without them often cannot. */
export const NETWORK_VARIABLES: readonly string[] = [
  ...PROXIES,
  ...PROXIES.map((name) => name.toLowerCase()),
  "NODE_USE_ENV_PROXY",
  "NODE_USE_SYSTEM_CA",
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "SSL_CERT_DIR",
  "REQUESTS_CA_BUNDLE",
  "CURL_CA_BUNDLE",
];

/** Those of this process, but for any that `own` sets in either case, since programs differ on which case wins. */
export function networkVariables(own: object = {}): Record<string, string> {
  const taken = new Set(Object.keys(own).map((name) => name.toUpperCase()));
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value]) =>
      value !== undefined && NETWORK_VARIABLES.includes(name) && !taken.has(name.toUpperCase()) ? [[name, value]] : [],
    ),
  );
}
