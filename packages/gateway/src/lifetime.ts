import { DynamicPlugin, Plugin } from "codecall/host";

interface Lifetime {
  start?(): void;
  close(): unknown;
}

/** Ties something to the start and the end of a server. */
@Plugin({ name: "lifetime" })
export class LifetimePlugin extends DynamicPlugin<Lifetime> {
  override onStart(): void {
    this.options.start?.();
  }

  override onDispose(): unknown {
    return this.options.close();
  }
}
