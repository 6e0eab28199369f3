import { BlockList, isIP } from "node:net";

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|::1?|0\.0\.0\.0)$/;

/** What undici's reading of NO_PROXY leaves out: ranges such as 10.0.0.0/8, and loopback, since a proxy's is not ours. */
export function goesDirect(hostname: string, noProxy: string): boolean {
  const host = hostname.replace(/[[\]]/g, "");
  const version = isIP(host);
  if (LOOPBACK.test(host)) return true;
  if (version === 0) return false;
  const [family, maxBits] = version === 6 ? (["ipv6", 128] as const) : (["ipv4", 32] as const);
  const ranges = new BlockList();
  for (const [start = "", bits = String(maxBits)] of noProxy.split(/[,\s]+/).map((entry) => entry.split("/")))
    if (isIP(start) === version && /^\d+$/.test(bits) && Number(bits) <= maxBits)
      ranges.addSubnet(start, Number(bits), family);
  return ranges.check(host, family);
}
