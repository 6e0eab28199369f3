/** Scripts that never stop by themselves, with the outcomes that may end each. The benchmark times the same ones. */
export const RUNAWAYS: [name: string, code: string, kinds: string[]][] = [
  ["an endless loop", "for (;;);", ["timeout"]],
  ["a loop after an await", "await call('x'); for (;;);", ["timeout"]],
  ["a loop that catches", "for (;;) try { await (async () => { for (;;); })() } catch {}", ["timeout"]],
  ["endless microtasks", "for (;;) await 0", ["timeout"]],
  ["microtasks left behind", "(async () => { for (;;) await 0 })(); return 1", ["timeout"]],
  ["a backtracking regex", "/^(a+)+$/.test('a'.repeat(50) + 'b')", ["timeout"]],
  ["a search of a sparse array", "const a = []; a.length = 2 ** 32 - 1; for (;;) a.indexOf(1)", ["timeout"]],
  ["a sort of a sparse array", "const a = []; a.length = 2 ** 32 - 1; for (;;) a.sort()", ["timeout"]],
  ["a sort of a typed array", "const a = new Float64Array(2e6); for (;;) a.fill(1).fill(0, 1e6).sort()", ["timeout"]],
  ["BigInt powers", "for (let n = 100000n; ; n += n) try { 7n ** n } catch { n = 50000n }", ["timeout"]],
  [
    "deep JSON",
    "let a = []; for (let i = 0; i < 5e4; i++) a = [a]; for (;;) try { JSON.stringify(a) } catch {}",
    ["timeout"],
  ],
  ["a flood of notices", "for (;;) note('x')", ["timeout"]],
  ["a flood of large notices", "const text = 'x'.repeat(1e6); for (;;) note(text)", ["timeout"]],
  ["a flood of requests", "for (;;) call('x')", ["timeout", "memory"]],
  ["a huge Array.from", "Array.from({ length: 1e9 }, (_, i) => [i])", ["memory"]],
  ["an endless push", "const a = []; for (;;) a.push({ n: a.length })", ["memory"]],
  ["a huge fill", "new Array(1e9).fill(1.5)", ["memory"]],
  ["a growing Map", "const m = new Map(); for (let i = 0; ; i++) m.set(i, [i])", ["memory"]],
  ["an allocation that catches", "const a = []; for (;;) try { a.push(new Array(1e4).fill(1)) } catch {}", ["memory"]],
  ["a hoard of buffers", "const a = []; for (;;) a.push(new Uint8Array(1e6).fill(1))", ["memory"]],
  ["one huge buffer", "new Uint8Array(1e9).fill(1)", ["memory"]],
  ["a huge flat string", "return [...'ab'.repeat(2e8).toUpperCase()].length", ["memory"]],
];

/** A memory bomb gets time to go off, so that only the memory cap can end it. */
export function budgetsFor(kinds: string[]) {
  return { memoryMb: 32, timeoutMs: kinds.includes("timeout") ? 100 : 10_000 };
}
