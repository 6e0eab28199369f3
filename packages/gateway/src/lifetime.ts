import { DynamicPlugin, Plugin, Scope } from "codecall/host";

interface Lifetime {
  start?(scope: Scope): void;
  close(): unknown;
}

/** Ties something to the start and the end of a server. */
@Plugin({ name: "lifetime" })
export class LifetimePlugin extends DynamicPlugin<Lifetime> {
  override onStart(): void {
    this.options.start?.(this.get(Scope));
  }

  override onDispose(): unknown {
    return this.options.close();
  }
}
