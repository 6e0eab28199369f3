// Guarantees: the key is made by this process and ends with it, and is compared in constant time. It is never a cookie,
// which a browser would also send to every other port of this host. Assumes that whoever is given it is the operator.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";

const TICKET_MS = 5 * 60_000;

const secret = (): string => randomBytes(32).toString("base64url");
const hash = (text: string): Buffer => createHash("sha256").update(text).digest();

export class Credential {
  readonly key = secret();
  /** When each expires, by its hash. */
  readonly #tickets = new Map<string, number>();

  accepts(authorization: string | undefined): boolean {
    return timingSafeEqual(hash(authorization ?? ""), hash(`Bearer ${this.key}`));
  }

  /** Stands for the key where others may see it, as on a browser's command line. It works once, and not for long. */
  issueTicket(): string {
    const now = Date.now();
    for (const [each, expiresAt] of this.#tickets) if (expiresAt <= now) this.#tickets.delete(each);
    const ticket = secret();
    this.#tickets.set(hash(ticket).toString("hex"), now + TICKET_MS);
    return ticket;
  }

  redeem(ticket: string): string | undefined {
    const name = hash(ticket).toString("hex");
    const expiresAt = this.#tickets.get(name) ?? 0;
    this.#tickets.delete(name);
    return expiresAt > Date.now() ? this.key : undefined;
  }
}
