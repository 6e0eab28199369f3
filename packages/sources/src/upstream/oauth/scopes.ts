import { computeScopeUnion } from "@modelcontextprotocol/client";

const SCOPE = /^[\x21\x23-\x5b\x5d-\x7e]{1,200}$/;
const MAX_SCOPES = 200;
const OF_SIGN_IN = new Set(["openid", "profile", "email", "offline_access"]);

/** Each well-formed scope once, or undefined for none. */
export function unionOf(...scopes: (string | undefined)[]): string | undefined {
  const names = (computeScopeUnion(...scopes) ?? "").split(" ").filter((name) => SCOPE.test(name));
  const isDefault = (name: string): boolean => /(^|\/)\.default$/.test(name);
  // Entra's `.default` stands for all of an API's scopes, and is refused beside any of them.
  const kept = names.some(isDefault) ? names.filter((name) => isDefault(name) || OF_SIGN_IN.has(name)) : names;
  return kept.slice(0, MAX_SCOPES).join(" ") || undefined;
}
