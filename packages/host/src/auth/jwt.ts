// Guarantees: claims come only from a token that one of the issuer's public keys signed, for this audience, and that
// has not expired. No key or key address in the token itself is ever used.
import { type JWTPayload, type JWTVerifyOptions, createLocalJWKSet, createRemoteJWKSet, errors, jwtVerify } from "jose";
import type { BearerAuth } from "./options.js";

const CLOCK_TOLERANCE_SECONDS = 30;

/** The failures that are the token's. Any other means that the keys could not be had. */
const TOKEN_FAULTS = [
  errors.JOSEAlgNotAllowed,
  errors.JOSENotSupported,
  errors.JWKSMultipleMatchingKeys,
  errors.JWKSNoMatchingKey,
  errors.JWSInvalid,
  errors.JWSSignatureVerificationFailed,
  errors.JWTInvalid,
];

/** The verifier gives a token's claims, or why it is refused. It rejects when it cannot tell. */
export function createJwtVerifier(
  { issuer, audience }: BearerAuth,
  jwks: NonNullable<BearerAuth["jwks"]>,
): (token: string) => Promise<JWTPayload | string> {
  const keys =
    typeof jwks === "string" ? createRemoteJWKSet(new URL(jwks)) : createLocalJWKSet({ keys: [...jwks.keys] });
  const options = { issuer, audience, requiredClaims: ["exp"], clockTolerance: CLOCK_TOLERANCE_SECONDS };
  return (token) =>
    jwtVerify(token, keys, options)
      .catch((error: unknown) => tryEachKey(error, token, options))
      .then(({ payload }) => payload, refusalOf);
}

/** While an issuer rotates keys that have no id, several fit one token. */
async function tryEachKey(error: unknown, token: string, options: JWTVerifyOptions): Promise<{ payload: JWTPayload }> {
  if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
  for await (const key of error) {
    try {
      return await jwtVerify(token, key, options);
    } catch (failure) {
      if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
    }
  }
  throw error;
}

function refusalOf(error: unknown): string {
  if (error instanceof errors.JWTExpired) return "The token has expired";
  if (error instanceof errors.JWTClaimValidationFailed) return `The token's ${error.claim} claim is missing or wrong`;
  if (TOKEN_FAULTS.some((fault) => error instanceof fault)) return "The token is not a JWT signed by the issuer";
  throw error;
}
