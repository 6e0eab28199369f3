// Guarantees: a rule allows only when every check that it needs has said yes. A guard that throws, or gives
// anything but `true`, refuses, also under `not`. Assumes that the claims in `authInfo` have been verified.
import { z } from "zod";
import { callback, text } from "../declare/declarations.js";
import { type AuthInfo, namesIn } from "../identity.js";
import { isRecord } from "../json.js";
import type { Logger } from "../logger.js";
import { type MaybePromise, andThen, isPending } from "../maybe.js";

type Claims = Record<string, unknown>;
type Names = { all?: readonly string[]; any?: readonly string[] };
/** The reason for a refusal, or undefined. */
type Denial = MaybePromise<string | undefined>;

export interface AuthorityContext {
  user: { sub: string | undefined; roles: readonly string[]; permissions: readonly string[]; claims: Claims };
  /** The call's arguments, not yet validated. Empty when the question is whether to list the tool. */
  input: Record<string, unknown>;
}

export interface AuthorityRule {
  roles?: Names;
  permissions?: Names;
  /** Each gives `true` to allow, or `false` or a reason to refuse. */
  guards?: readonly ((ctx: AuthorityContext) => MaybePromise<boolean | string>)[];
  /** How this rule's fields combine. Default `"AND"`. */
  operator?: "AND" | "OR";
  not?: Authorities;
  anyOf?: readonly Authorities[];
  allOf?: readonly Authorities[];
}

/** A rule, the name of a profile, or several names that must all allow. */
export type Authorities = AuthorityRule | string | readonly string[];

export interface AuthoritiesConfig {
  /** Dotted paths into the claims. Defaults: `"roles"` and `"permissions"`. */
  claimsMapping?: { roles?: string; permissions?: string };
  /** Replaces `claimsMapping`. */
  claimsResolver?: (
    authInfo: AuthInfo,
  ) => MaybePromise<{ roles?: readonly string[]; permissions?: readonly string[]; claims?: Claims }>;
  profiles?: Readonly<Record<string, AuthorityRule>>;
}

// An empty rule or list is refused when it is declared, because it would let everyone in.
const hasCheck = (rule: object): boolean =>
  Object.entries(rule).some(([key, value]) => key !== "operator" && value !== undefined);
const names = z.array(text).min(1);
const namesSchema = z
  .strictObject({ all: names.optional(), any: names.optional() })
  .refine(hasCheck, "Expected all or any");
export const authoritiesSchema: z.ZodType = z.lazy(() => z.union([ruleSchema, text, names]));
const ruleSchema = z
  .strictObject({
    roles: namesSchema.optional(),
    permissions: namesSchema.optional(),
    guards: z.array(callback).min(1).optional(),
    operator: z.enum(["AND", "OR"]).optional(),
    not: authoritiesSchema.optional(),
    anyOf: z.array(authoritiesSchema).min(1).optional(),
    allOf: z.array(authoritiesSchema).min(1).optional(),
  })
  .refine(hasCheck, "Expected a rule that checks something");

export const authoritiesConfigSchema = z.strictObject({
  claimsMapping: z.strictObject({ roles: text.optional(), permissions: text.optional() }).optional(),
  claimsResolver: callback.optional(),
  profiles: z.record(z.string(), ruleSchema).optional(),
});

export class AuthorityRules {
  readonly #config: AuthoritiesConfig;
  readonly #profiles: ReadonlyMap<string, AuthorityRule>;
  readonly #logger: Logger;
  /** A listing asks about many tools for one caller, whose claims are resolved once. */
  readonly #users = new WeakMap<AuthInfo, MaybePromise<AuthorityContext["user"]>>();

  constructor(config: AuthoritiesConfig | undefined, logger: Logger) {
    this.#config = config ?? {};
    this.#profiles = new Map(Object.entries(config?.profiles ?? {}));
    this.#logger = logger;
  }

  /** Throws if the rule names a profile that does not exist, or one that leads back to itself. */
  checkProfiles(rule: Authorities | undefined, toolName: string, path: readonly string[] = []): void {
    if (rule === undefined) return;
    if (typeof rule !== "string") {
      const parts = isList(rule) ? rule : [rule.not, ...(rule.anyOf ?? []), ...(rule.allOf ?? [])];
      for (const part of parts) this.checkProfiles(part, toolName, path);
    } else if (path.includes(rule)) {
      throw new Error(`The authorities profile "${rule}" refers to itself`);
    } else if (this.#profiles.has(rule)) {
      this.checkProfiles(this.#profiles.get(rule), toolName, [...path, rule]);
    } else {
      throw new Error(`Tool "${toolName}" needs the profile "${rule}", which is not in the server's authorities`);
    }
  }

  denial(rule: Authorities | undefined, authInfo: AuthInfo, input?: Record<string, unknown>): Denial {
    if (rule === undefined) return undefined;
    const undecided = (error: unknown): string => {
      // Without input, a guard that reads its arguments is expected to trip.
      this.#logger[input ? "error" : "debug"]("An authorities check failed, so the caller is refused", { error });
      return "the check could not be completed";
    };
    try {
      const denial = andThen(this.#userOf(authInfo), (user) => this.#judge(rule, { user, input: input ?? {} }));
      return isPending(denial) ? denial.catch(undecided) : denial;
    } catch (error) {
      return undecided(error);
    }
  }

  #userOf(authInfo: AuthInfo): MaybePromise<AuthorityContext["user"]> {
    let user = this.#users.get(authInfo);
    if (user) return user;
    const { claimsResolver, claimsMapping } = this.#config;
    const claims: Claims = authInfo.user ?? {};
    const resolved = claimsResolver?.(authInfo) ?? {
      roles: claimAt(claims, claimsMapping?.roles ?? "roles"),
      permissions: claimAt(claims, claimsMapping?.permissions ?? "permissions"),
      claims,
    };
    user = andThen<{ roles?: unknown; permissions?: unknown; claims?: Claims }, AuthorityContext["user"]>(
      resolved,
      (found) => ({
        sub: authInfo.user?.sub,
        roles: namesIn(found.roles),
        permissions: namesIn(found.permissions),
        claims: found.claims ?? claims,
      }),
    );
    this.#users.set(authInfo, user);
    return user;
  }

  #judge(rule: Authorities, ctx: AuthorityContext): Denial {
    const judge = (part: Authorities): Denial => this.#judge(part, ctx);
    // checkProfiles has seen every name.
    if (typeof rule === "string") return judge(this.#profiles.get(rule) as AuthorityRule);
    if (isList(rule)) return needAll(rule, judge);
    const { roles, permissions, guards, not, anyOf, allOf } = rule;
    const checks = [
      roles && (() => lacks("roles", roles, ctx.user.roles)),
      permissions && (() => lacks("permissions", permissions, ctx.user.permissions)),
      guards && (() => needAll(guards, (guard, at) => andThen(guard(ctx), (verdict) => guardDenial(verdict, at)))),
      allOf && (() => needAll(allOf, judge)),
      anyOf && (() => needAny(anyOf, judge)),
      not && (() => andThen(judge(not), (denial) => (denial ? undefined : "not: the excluded rule matches"))),
    ].filter((each) => typeof each === "function");
    return (rule.operator === "OR" ? needAny : needAll)(checks, (run) => run());
  }
}

function isList(rule: Authorities): rule is readonly string[] {
  return Array.isArray(rule);
}

function needAll<T>(parts: readonly T[], judge: (part: T, at: number) => Denial, at = 0): Denial {
  if (at === parts.length) return undefined;
  return andThen(judge(parts[at] as T, at), (denial) => denial ?? needAll(parts, judge, at + 1));
}

function needAny<T>(parts: readonly T[], judge: (part: T, at: number) => Denial, denials: string[] = []): Denial {
  const at = denials.length;
  if (at === parts.length) return denials.join("; ");
  return andThen(judge(parts[at] as T, at), (denial) => denial && needAny(parts, judge, [...denials, denial]));
}

function guardDenial(verdict: unknown, at: number): string | undefined {
  if (verdict === true) return undefined;
  return `guards[${at}]: ${typeof verdict === "string" && verdict !== "" ? verdict : "refused"}`;
}

function lacks(field: string, { all, any }: Names, held: readonly string[]): string | undefined {
  const quote = (each: readonly string[]): string => each.map((name) => `'${name}'`).join(", ");
  const missing = all?.filter((name) => !held.includes(name));
  if (missing?.length) return `${field}.all: user is missing ${quote(missing)}`;
  if (any && !any.some((name) => held.includes(name))) return `${field}.any: user has none of ${quote(any)}`;
  return undefined;
}

/** A whole key wins over a path, since namespaced claims have dots in their names. */
function claimAt(claims: unknown, path: string): unknown {
  if (!isRecord(claims)) return undefined;
  if (Object.hasOwn(claims, path)) return claims[path];
  const key = Object.keys(claims).find((each) => path.startsWith(`${each}.`));
  return key === undefined ? undefined : claimAt(claims[key], path.slice(key.length + 1));
}
