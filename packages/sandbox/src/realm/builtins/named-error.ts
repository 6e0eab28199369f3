/** Stands in for the web's `DOMException`, which scripts tell apart by `name`. */
export function namedError(name: string, message: string): Error {
  return Object.defineProperty(new Error(message), "name", { value: name, writable: true, configurable: true });
}
