// Takes from a realm every way to compile text, to allocate outside the memory cap, or to run after its job has ended.
// It assumes that no untrusted code has run in the realm yet.

/** The globals that a realm keeps. Anything else goes, including whatever a later engine adds. */
const PERMITTED = `
  globalThis Infinity NaN undefined eval isFinite isNaN parseFloat parseInt
  decodeURI decodeURIComponent encodeURI encodeURIComponent escape unescape
  Object Function Array Boolean Number BigInt String Symbol Date RegExp Promise Proxy Reflect JSON Math Intl Iterator
  Map Set WeakMap WeakSet WeakRef DisposableStack AsyncDisposableStack
  Error AggregateError EvalError RangeError ReferenceError SuppressedError SyntaxError TypeError URIError
  ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
  BigInt64Array BigUint64Array Float16Array Float32Array Float64Array
`.replaceAll("\n", " ");

export function harden(global: typeof globalThis): void {
  for (const name of Object.getOwnPropertyNames(global)) {
    if (!PERMITTED.includes(` ${name} `) && !Reflect.deleteProperty(global, name)) {
      throw new Error(`The global ${name} cannot be removed`);
    }
  }
  disarmCompilers(global);
  fixArrayBuffers(global);
}

function disarmCompilers(global: typeof globalThis): void {
  const { EvalError } = global;
  const refuse = (): never => {
    throw new EvalError("Code generation from strings is not allowed");
  };
  for (const sample of [function () {}, async function () {}, function* () {}, async function* () {}]) {
    const prototype: { constructor: { name: string } } = Object.getPrototypeOf(sample);
    const { name } = prototype.constructor;
    const inert = {
      [name]: function () {
        refuse();
      },
    }[name]!;
    inert.prototype = prototype;
    Object.defineProperty(prototype, "constructor", { value: inert });
  }
  global.Function = global.Function.prototype.constructor as FunctionConstructor;
  global.eval = refuse;
}

/** V8 reserves a resizable buffer's pages itself, where the isolate's allocator never counts them. */
function fixArrayBuffers(global: typeof globalThis): void {
  const { construct } = Reflect;
  const { ArrayBuffer, RangeError } = global;
  const handler: ProxyHandler<ArrayBufferConstructor> = Object.create(null);
  handler.construct = (target, args, newTarget) => {
    if (args.length > 1 && args[1]?.maxByteLength !== undefined) {
      throw new RangeError("A resizable ArrayBuffer is not allowed");
    }
    return construct(target, [args.length > 0 ? args[0] : 0], newTarget);
  };
  global.ArrayBuffer = ArrayBuffer.prototype.constructor = new Proxy(ArrayBuffer, handler);
}
