// The part of isolated-vm that we use. The package is optional, so the build cannot depend on its own types.

export interface IsolatedVm {
  Isolate: new (options: { memoryLimit: number }) => Isolate;
  Callback: new (callback: (...args: never[]) => unknown) => object;
}

export interface Isolate {
  readonly isDisposed: boolean;
  compileScriptSync(code: string, origin: { filename: string; lineOffset?: number; columnOffset?: number }): Script;
  createContextSync(): Context;
  getHeapStatisticsSync(): { used_heap_size: number; externally_allocated_size: number };
  dispose(): void;
}

export interface Context {
  evalSync(code: string): unknown;
  release(): void;
}

export interface Script {
  runSync(context: Context, options: { reference: true; release?: boolean }): Reference;
}

export interface Reference {
  applySync(receiver: undefined, args: unknown[], options?: { result: { reference: true } }): Reference;
  derefInto(options: { release: true }): object;
  release(): void;
}
