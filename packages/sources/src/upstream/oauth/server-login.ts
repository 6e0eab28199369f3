import { within } from "#core/sources";
import type { LoginTarget } from "./target.js";
import type { Problem } from "../problem.js";
import type { Secrets } from "../secrets.js";
import type { Credentials } from "./credentials.js";
import { oauthSchema, type Logins } from "./options.js";
import { ProviderCredentials } from "./provider-credentials.js";
import { SavedLogin, memoryStore } from "./saved-login.js";
import { StoredCredentials } from "./stored-credentials.js";

const POLL_MS = 1000;
const LAST_REFRESH_MS = 10_000;

/** One server's credentials, if it has any, and whether they are still those that it connected with. */
export class ServerLogin {
  readonly credentials: Credentials | undefined;
  readonly #stored: StoredCredentials | undefined;
  #identity: string | undefined;
  #timer: ReturnType<typeof setInterval> | undefined;

  constructor(
    name: string,
    target: LoginTarget | { readonly kind: "stdio" },
    logins: Logins | undefined,
    secrets: Secrets,
  ) {
    if (target.kind === "stdio" || target.oauth === false) return;
    const onSecrets = (found: readonly string[]): void => secrets.add(...found);
    if (target.authProvider) this.credentials = new ProviderCredentials(target.authProvider, onSecrets);
    else if (logins || target.oauth) {
      const settings = target.oauth ?? oauthSchema.parse({});
      const record = new SavedLogin(logins?.store ?? memoryStore(), name, target.url, settings);
      secrets.add(settings.clientSecret);
      this.credentials = this.#stored = new StoredCredentials(record, settings, logins?.command?.(name), onSecrets);
    }
  }

  /** What some calls lack, although the server lets us connect. */
  get lack(): Problem | undefined {
    return this.#stored?.lack;
  }

  /** Asks the store, since a file watcher misses changes on some file systems, and a store need not be files. */
  poll(check: () => Promise<void>): void {
    if (this.#stored) this.#timer ??= setInterval(() => void check(), POLL_MS).unref();
  }

  async beforeConnecting(): Promise<void> {
    this.#identity = await this.#stored?.identity();
  }

  /** Whether someone has logged in or out since the last attempt to connect began. */
  async hasChanged(): Promise<boolean> {
    return (await this.#stored?.identity()) !== this.#identity;
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    if (this.#stored) await within(LAST_REFRESH_MS, this.#stored.settled());
  }
}
