import type { LoginTarget } from "./target.js";
import type { Problem } from "../problem.js";
import type { Challenge } from "./saved-login.js";

export interface Refusal {
  /** `unclear` is a status that some servers give for a bad token, and others for anything else. */
  readonly kind: "token" | "scope" | "unclear";
  readonly status: number;
  /** What the request carried. */
  readonly token: string | undefined;
  readonly challenge: Challenge;
  /** False for the handshake, listings and event streams. */
  readonly isCall: boolean;
  /** How often the request had been refused before. */
  readonly repeats: number;
  readonly response: Response;
}

/** Where one server's tokens come from. It outlives the server's connections. Its methods throw a `LoginError`. */
export interface Credentials {
  token(target: LoginTarget, options?: { readonly renew: boolean }): Promise<string | undefined>;
  accepted(token: string | undefined, isCall: () => boolean): void;
  /** A token that may do better, if there is one. */
  replace(target: LoginTarget, refusal: Refusal): Promise<string | undefined>;
  /** What to tell of a refusal that no token has overcome. */
  giveUp(target: LoginTarget, refusal: Refusal): Promise<Problem>;
}
