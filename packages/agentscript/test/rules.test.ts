import { AGENTSCRIPT_GLOBALS, compile, isIdentifier, isOfferedNamespace } from "#agentscript";
import { describe, expect, test } from "vitest";
import { AGENTSCRIPT, issuesOf, JAVASCRIPT } from "./run.js";

const CONSTRUCTOR = ["DISALLOWED_IDENTIFIER:1", "NO_CONSTRUCTOR_ACCESS:1", "CONSTRUCTOR_ACCESS:1"];
const nested = (depth) => `${"[".repeat(depth)}1${"]".repeat(depth)}`;

const RULES = {
  console: {
    accepted: ["const settings = { console: 1 }; settings.console", "const console = { log: 1 }; console.log"],
    refused: [
      ["1;\nconsole.log(1)", "DISALLOWED_IDENTIFIER:2"],
      ["console.log(new Map(), /x/)", "DISALLOWED_IDENTIFIER:1"],
    ],
  },
  "disabled names": {
    options: { disabledBuiltins: ["eval"], disabledGlobals: ["JSON", "process", "mail"] },
    accepted: ["({ JSON: 1 }).JSON", "[1].map((process) => process)", "const job = {}; job.process; 'process'"],
    refused: [
      ["eval('1')", "DISALLOWED_IDENTIFIER:1"],
      ["\nreturn { JSON }", "DISALLOWED_IDENTIFIER:2"],
      ["{ const process = 1 }\nprocess.env", "DISALLOWED_IDENTIFIER:2"],
      ["mail.send()", "DISALLOWED_IDENTIFIER:1"],
      ["proc\\u0065ss", "DISALLOWED_IDENTIFIER:1"],
    ],
  },
  "known globals": {
    options: { namespaces: ["mail", "_admin", "Map"] },
    accepted: [
      `[${AGENTSCRIPT_GLOBALS}]`,
      "const m = mail; await m.list()",
      "const Map = 1, fetch = 2; Map + fetch",
      "const r = {}; r.Error; r['module']; r.exports = { Promise: 1 }",
      "const f = () => later; const later = 1",
      "if (1) { var hoisted = 1 } hoisted",
      "try {} catch ({ message }) { message }",
      "outer: for (const a of []) continue outer",
    ],
    refused: [
      ["new Error('x')", "UNKNOWN_GLOBAL:1"],
      ["new Map()", "UNKNOWN_GLOBAL:1"],
      ["_admin.list()", "UNKNOWN_GLOBAL:1"],
      ["billing.list()", "UNKNOWN_GLOBAL:1"],
      ["total = 1", "UNKNOWN_GLOBAL:1"],
      ["typeof process", "UNKNOWN_GLOBAL:1"],
      ["for (const a of []) {}\na", "UNKNOWN_GLOBAL:2"],
      ["const f = (a = inner) => { var inner }", "UNKNOWN_GLOBAL:1"],
      ["__safe_Object", "UNKNOWN_GLOBAL:1"],
      ["arguments[0]", "DISALLOWED_IDENTIFIER:1"],
    ],
  },
  "global object": {
    accepted: ["const self = { a: 1 }, window = [1]; self.a + window[0]"],
    refused: [
      ["this.x", "NO_GLOBAL_ACCESS:1"],
      ["const g = this", "NO_GLOBAL_ACCESS:1"],
      ["globalThis['x']", "UNKNOWN_GLOBAL:1", "NO_GLOBAL_ACCESS:1"],
    ],
  },
  "loops, when allowLoops is false": {
    options: { allowLoops: false },
    accepted: ["for (const a of [1]) break", "for await (const a of []) {}", "'while (true) {}'"],
    refused: [
      ["\nfor (let i = 0; i < 1; i++) {}", "FORBIDDEN_LOOP:2"],
      ["while (true) {}", "FORBIDDEN_LOOP:1"],
      ["do {} while (0)", "FORBIDDEN_LOOP:1"],
      ["for (const k in {}) {}", "FORBIDDEN_LOOP:1"],
    ],
  },
  "loops, when allowLoops is true": {
    accepted: ["for (let i = 0; i < 1; i++) {}", "for (; 0; ) {}", "for (let done = false; !done; ) done = true"],
    refused: [
      ["while (0) {}", "FORBIDDEN_LOOP:1"],
      ["for (const k in {}) {}", "FORBIDDEN_LOOP:1"],
      ["while (true) {}", "FORBIDDEN_LOOP:1", "INFINITE_LOOP:1"],
      ["for (;;) break", "INFINITE_LOOP:1"],
      ["for (; !0; ) {}", "INFINITE_LOOP:1"],
      ["for (; 'yes'; ) {}", "INFINITE_LOOP:1"],
    ],
  },
  functions: {
    accepted: ["const f = async (n) => (n ? f(n - 1) : 0)", "({ m: () => 1, get: 1 })", "class A { x = 1 }"],
    refused: [
      ["function f() {}", "NO_USER_FUNCTION_DECLARATION:1"],
      ["[].map(function () {})", "NO_USER_FUNCTION_EXPRESSION:1"],
      ["({ get a() {} })", "NO_USER_FUNCTION_EXPRESSION:1"],
      ["({ m() {} })", "NO_USER_FUNCTION_EXPRESSION:1", "NO_USER_METHOD_SHORTHAND:1"],
      ["class A { m() {} }", "NO_USER_FUNCTION_EXPRESSION:1", "NO_USER_METHOD_DEFINITION:1"],
    ],
  },
  "call target": {
    accepted: ["callTool(`a`, {})", "((callTool) => callTool(1 + 1))(String)", "getTool('a' + 'b')"],
    refused: [
      ["const n = 'a';\ncallTool(n, {})", "DYNAMIC_CALL_TARGET:2"],
      ["callTool(`a${1}`)", "DYNAMIC_CALL_TARGET:1"],
      ["callTool?.(...['a'])", "DYNAMIC_CALL_TARGET:1"],
      ["callTool(1)", "DYNAMIC_CALL_TARGET:1"],
      ["callTool()", "MISSING_CALL_TARGET:1"],
    ],
  },
  "dynamic code": {
    accepted: ["[1].with(0, 2)", "({ import: () => 1 }).import()"],
    refused: [
      ["import('fs')", "NO_EVAL:1"],
      ["with ({}) {}", "NO_EVAL:1"],
    ],
  },
  prototypes: {
    accepted: [
      "'constructor' + `prototype` // __proto__",
      "({ constructor: 1 }).constructorName",
      "const k = 'con' + 'tent'; ({})[k]",
      "let k = 'constructor'; k = 'a'; ({})[k]",
      "const a = b + b, b = a + a; ({})[a]",
      "({})['constructor' + 'OfTheYear']",
    ],
    refused: [
      ["[].constructor", ...CONSTRUCTOR],
      ["[]?.['constructor']", ...CONSTRUCTOR],
      ["Array\n.prototype", "DISALLOWED_IDENTIFIER:2"],
      ["[].__proto__ = 1", "DISALLOWED_IDENTIFIER:1"],
      ["[].__lookupGetter__('a')", "DISALLOWED_IDENTIFIER:1"],
      ["const prototype = 1", "DISALLOWED_IDENTIFIER:1"],
      ["[]['con' + 'structor']", "CONSTRUCTOR_ACCESS:1"],
      ["[][['__pro', 'to__'].join('')]", "CONSTRUCTOR_ACCESS:1"],
      ["[][String(['prototype'])]", "CONSTRUCTOR_ACCESS:1"],
      ["[]['proto'.concat('type')]", "CONSTRUCTOR_ACCESS:1"],
      ["const a = 'con', k = `${a}structor`;\n[][k]", "CONSTRUCTOR_ACCESS:2"],
      ["[][String.fromCharCode(97)]", "CONSTRUCTOR_ACCESS:1"],
    ],
  },
  "meta-programming": {
    accepted: ["Object.keys({})", "mail.create({})", "const Object = { create: 1 }; Object.create"],
    refused: [
      ["Object.create(null)", "NO_META_PROGRAMMING:1"],
      ["const O = Object; O['getPrototypeOf']([])", "NO_META_PROGRAMMING:1"],
    ],
  },
  destructuring: {
    accepted: ["const { a: [b = 1], process, ...rest } = {}", "const k = 'a'; ({ [k]: 1 })"],
    refused: [
      ["const k = 'a', { [k]: v } = {}", "NO_COMPUTED_DESTRUCTURING:1"],
      ["const { constructor: c } = []", "NO_DANGEROUS_DESTRUCTURING:1"],
      ["[].map(({ a: { '__proto__': p } }) => p)", "NO_DANGEROUS_DESTRUCTURING:1"],
      ["let d; ({ defineProperty: d } = Object)", "NO_DANGEROUS_DESTRUCTURING:1"],
    ],
  },
  regex: {
    accepted: ["'a/b/c'.split('/')", "const a = 1, g = 2; a /a/ g", "'a'.replace('a', 'b')"],
    refused: [
      ["const r = /x/", "NO_REGEX_LITERAL:1"],
      ["/(a+)+$/.test('a')", "NO_REGEX_LITERAL:1", "NO_REGEX_METHOD:1"],
      ["'a'.split(/x/)", "NO_REGEX_LITERAL:1", "NO_REGEX_METHOD:1"],
    ],
  },
  "JSON callbacks": {
    accepted: ["JSON.stringify(1, null, 2)", "JSON.stringify(1, undefined)", "const k = ['a']; JSON.stringify(1, k)"],
    refused: [
      ["JSON.stringify(1, (k, v) => v)", "JSON_CALLBACK_NOT_ALLOWED:1"],
      ["[].map((f) => JSON.parse('1', f))", "JSON_CALLBACK_NOT_ALLOWED:1"],
    ],
  },
  "reserved prefixes": {
    accepted: ["const __agent = 1, safe_ = 2", "({}).__safe_x"],
    refused: [
      ["const __safe_key = 1", "RESERVED_PREFIX:1"],
      ["[].map(({ a: __ag_iterations }) => 1)", "RESERVED_PREFIX:1"],
      ["__ag_iterations = 0", "UNKNOWN_GLOBAL:1", "RESERVED_PREFIX_ASSIGNMENT:1"],
      ["({}).__safe_x = 1", "RESERVED_PREFIX_MEMBER_ASSIGNMENT:1"],
    ],
  },
  resources: {
    accepted: ["Array(1000000)", "Array(100000).fill(0)", "Array(2e6, 1)", "'a'.repeat(100000)", "2n ** 10000n"],
    refused: [
      ["new Array(1000001)", "RESOURCE_EXHAUSTION:1"],
      ["Array(100001).fill(0)", "RESOURCE_EXHAUSTION:1"],
      ["'a'.repeat(100001)", "RESOURCE_EXHAUSTION:1"],
      ["2n ** 10001n", "RESOURCE_EXHAUSTION:1"],
    ],
  },
  "pre-scan": {
    accepted: [nested(50), `"${nested(60)}" // ${nested(60)}`, "'закрыть заявку'", "'\\0'", `'${"-".repeat(20_000)}'`],
    refused: [
      [`\n${nested(51)}`, "PRESCANNER_NESTING_OVERFLOW:2"],
      [`${"(')',".repeat(51)}1${")".repeat(51)}`, "PRESCANNER_NESTING_OVERFLOW:1"],
      ["1;\n'\0'", "PRESCANNER_NULL_BYTE:2"],
    ],
  },
  "javascript: the operator's settings": {
    options: { ...JAVASCRIPT, allowLoops: false, disabledBuiltins: ["Proxy"], disabledGlobals: ["console"] },
    accepted: ["for (const a of new Set()) /x/.test(a.constructor)", "class Proxy {} new Proxy()", nested(60)],
    refused: [
      ["function f() {\nwhile (true) {} }", "FORBIDDEN_LOOP:2"],
      ["new Proxy({}, {})", "DISALLOWED_IDENTIFIER:1"],
      ["globalThis.console.log(1)", "DISALLOWED_IDENTIFIER:1"],
      ["```ts\nconst a: number = 1;\nconsole.log(a)\n```", "DISALLOWED_IDENTIFIER:3"],
    ],
  },
  "javascript: modules": {
    options: JAVASCRIPT,
    accepted: ["'import a from \"b\"'", "import type { A } from './a'; let a: A", "typeof require"],
    refused: [
      ["\nimport fs from 'node:fs'", "NO_IMPORT:2"],
      ["import { unused } from 'a'; let a: number", "NO_IMPORT:1"],
      ["await import('fs')", "NO_IMPORT:1"],
      ["export * from 'a'", "NO_IMPORT:1"],
      ["export { a } from 'a'", "NO_IMPORT:1"],
      ["import.meta.url", "NO_IMPORT:1"],
      ["if (1) { export const a = 1 }", "NO_EXPORT:1"],
    ],
  },
};

describe.each(Object.entries(RULES))("%s", (_name, { options: own, accepted, refused }) => {
  const options = { ...AGENTSCRIPT, ...own };
  const title = (text) => JSON.stringify(text.slice(0, 70));
  for (const text of accepted) test(`accepts ${title(text)}`, () => expect(issuesOf(text, options)).toEqual([]));
  for (const [text, ...issues] of refused) {
    test(`refuses ${title(text)}`, () => expect(issuesOf(text, options)).toEqual(issues));
  }
});

describe("messages", () => {
  const secure = { ...AGENTSCRIPT, allowLoops: false, disabledBuiltins: ["eval"], disabledGlobals: ["process"] };

  test("lists each distinct issue once, by line", () => {
    expect(compile("while (process) {}\nconsole.log(eval, eval)", secure).message).toBe(
      [
        "AgentScript validation failed:",
        "DISALLOWED_IDENTIFIER (line 1): process is disabled by vm.disabledGlobals",
        "FORBIDDEN_LOOP (line 1): Only for-of loops are allowed (vm.allowLoops is false) (while loop)",
        "DISALLOWED_IDENTIFIER (line 2): console is not available in CodeCall scripts; use mcpLog(level, message)",
        "DISALLOWED_IDENTIFIER (line 2): eval is disabled by vm.disabledBuiltins",
      ].join("\n"),
    );
  });

  test("names the globals that this caller can use", () => {
    const options = { ...AGENTSCRIPT, disabledGlobals: ["JSON"], namespaces: ["mail", "_admin"] };
    expect(compile("Promise", options).issues[0].text).toBe(
      'Unknown identifier "__safe_Promise". All identifiers must be either declared locally or in the allowed globals list. Allowed globals: Array, Date, Infinity, Math, NaN, Number, Object, String, callTool, decodeURI, decodeURIComponent, encodeURI, encodeURIComponent, getTool, isFinite, isNaN, mail, mcpLog, mcpNotify, parallel, parseFloat, parseInt, undefined',
    );
  });

  test.each([
    ["do {} while (0)", "Loop constructs are not allowed (do-while loop)"],
    ["for (;;) {}", "Infinite loop detected: for loop with missing test condition"],
    ["for (;1;) {}", "Infinite loop detected: for loop with test condition is always truthy"],
    ["function f() {}", 'Function declarations are not allowed in AgentScript v1. Function "f" is not permitted.'],
    ["({ m() {} })", 'Method shorthand syntax is not allowed in AgentScript v1. Property "m" uses method syntax.'],
    ["class A { m() {} }", 'Method definitions are not allowed in AgentScript v1. Method "m" is not permitted.'],
    [
      "callTool(NaN)",
      'Function "__safe_callTool" requires argument 1 to be a static string literal. Found a variable.',
    ],
    ["this.a", "Access to this.a is not allowed"],
    ["self[NaN]", "Computed access to self[NaN] is not allowed"],
    ["[].prototype", 'Access to "prototype" is not allowed'],
    ["Object.create", "Use of Object.create() is not allowed"],
    ["/a\\d/gi", "Regex literals are not allowed in this security mode: /a\\d/gi"],
    ["Array(2e5).fill(0)", "Array.fill with 200000 elements exceeds maximum (100000)."],
    ["let __ag_x", 'Identifier "__ag_x" uses reserved prefix "__ag_".'],
    [nested(60), "Bracket nesting depth (60) exceeds maximum allowed (50)"],
  ])("explains %s", (text, message) => {
    expect(compile(text, AGENTSCRIPT).message).toContain(`(line 1): ${message}`);
  });

  test("stops at 50 issues and counts the rest", () => {
    const { issues, message } = compile("missing\n".repeat(60), AGENTSCRIPT);
    expect(issues).toHaveLength(50);
    expect(message).toMatch(/\n\.\.\. and 10 more$/);
  });

  test.each([AGENTSCRIPT, JAVASCRIPT])("places a syntax error under $dialect", (options) => {
    expect(compile("const x = 1;\r\nconst y = ;", options)).toEqual({
      kind: "syntax",
      message: "Failed to parse AgentScript code: Unexpected token (2:10)",
      reason: "Unexpected token",
      line: 2,
      column: 10,
    });
  });

  test.each([AGENTSCRIPT, JAVASCRIPT])("refuses text that closes its own function under $dialect", (options) => {
    expect(compile("}); (async function () {", options)).toMatchObject({ kind: "syntax", line: 1, column: 0 });
  });

  test.each([AGENTSCRIPT, JAVASCRIPT])("refuses a chain too long for the stack under $dialect", (options) => {
    expect(issuesOf(`[]${".a".repeat(30_000)}`, options)).toEqual(["TOO_COMPLEX:1"]);
  });
});

test.each([
  ["mail", true, true],
  ["$shop", true, true],
  ["fetch", true, true],
  ["URL", true, false],
  ["escape", true, false],
  ["_admin", false, false],
  ["console", false, false],
  ["parallel", false, false],
  ["parseInt", false, false],
  ["delete", false, false],
  ["my-server", false, false],
  ["", false, false],
])("the prefix %j is offered under agentscript: %s, under javascript: %s", (prefix, subset, whole) => {
  expect([isOfferedNamespace(prefix, "agentscript"), isOfferedNamespace(prefix, "javascript")]).toEqual([
    subset,
    whole,
  ]);
});

test("an identifier is what can follow a dot", () => {
  expect(["delete", "_a$1", "2fa", "a-b", "a\n", ""].filter(isIdentifier)).toEqual(["delete", "_a$1"]);
});
