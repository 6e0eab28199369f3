import type { Session } from "./session.js";

/** Sessions by share, each share's in order of arrival. */
export class Group {
  size = 0;
  readonly #byShare = new Map<string | undefined, Set<Session>>();

  *[Symbol.iterator](): Iterator<Session> {
    for (const sessions of this.#byShare.values()) yield* sessions;
  }

  countOf(share: string | undefined): number {
    return this.#byShare.get(share)?.size ?? 0;
  }

  add(session: Session): void {
    const { share } = session.job;
    this.#byShare.set(share, (this.#byShare.get(share) ?? new Set<Session>()).add(session));
    this.size++;
  }

  delete(session: Session): boolean {
    const sessions = this.#byShare.get(session.job.share);
    if (!sessions?.delete(session)) return false;
    if (sessions.size === 0) this.#byShare.delete(session.job.share);
    this.size--;
    return true;
  }

  /** Removes the oldest session of the first share that is accepted. Shares take turns. */
  take(accepts: (share: string | undefined) => boolean): Session | undefined {
    for (const [share, sessions] of this.#byShare) {
      const [session] = sessions;
      if (!session || !accepts(share)) continue;
      this.delete(session);
      if (this.#byShare.delete(share)) this.#byShare.set(share, sessions);
      return session;
    }
    return undefined;
  }
}

/** Whether one more fits in these groups together. A share may have half of the places. */
export function hasRoom(share: string | undefined, capacity: number, ...groups: Group[]): boolean {
  let [all, own] = [0, 0];
  for (const group of groups) [all, own] = [all + group.size, own + group.countOf(share)];
  return all < capacity && (share === undefined || own < Math.max(1, Math.floor(capacity / 2)));
}
