// Finds what a later package takes from a user of an earlier one. Plain assignability cannot: it passes a lost optional
// member and a method's narrower parameter, and fails every class with a private member. So this walks both packages'
// types side by side, and asks the compiler about the leaves.
//
// A type's flow is "in" where the user gives the value, so that it may only widen, and "out" where the user gets it,
// so that it may only narrow. A parameter turns the flow round. No member may be lost in either.
import { relative } from "node:path";
import { SyntaxKind } from "typescript/ast";
import { ModifierFlags, SymbolFlags, TypeFlags } from "typescript/sync";
import { entryPointsOf, withProgram } from "./program.mjs";

/** Users get these and may pass them on, but write none, so a new member asks nothing of them. */
const RECEIVED = new Set([
  "ApprovalCall",
  "ApprovalQuestion",
  "AuthInfo",
  "CallFields",
  "Fixtures",
  "IncludeToolsFilterToolInfo",
  "ListFields",
  "RequestContext",
  "RunLease",
  "ToolEntry",
]);
/** The host passes these to its own classes. No entry point exports one, or gives a user one. */
const INTERNAL = new Set(["ToolCall", "Execution", "Container"]);

const OPPOSITE = { in: "out", out: "in" };

/** One line for each removal or narrowing. Each argument is a folder with a package.json. */
export function findBreaks(earlier, later) {
  const [before, after] = [entryPointsOf(earlier), entryPointsOf(later)];
  return withProgram([...before.values(), ...after.values()], (program, checker) => {
    const comparison = new Comparison(program, checker, earlier);
    return [...new Set([...comparison.entryPoints(before, after), ...comparison.augmentationsOf("vitest")])].sort();
  });
}

const isWithin = (folder, file) => !relative(folder, file).startsWith("..");
const isLibrary = (file) => file.includes("/node_modules/");
const isOptional = (symbol) => (symbol.flags & SymbolFlags.Optional) !== 0;
const isObject = (type) => type.isObjectType() || (type.isIntersectionType() && type.getTypes().every(isObject));
const alternativesOf = (type) => (type.isUnionType() ? type.getTypes() : [type]);
const hasModifier = (symbol, flag) => ((symbol.valueDeclaration?.resolve().modifierFlags ?? 0) & flag) !== 0;

/** Such a member is the library's to keep. Some, such as Vitest's `test.extend`, give new types without end. */
function isSameLibraryMember(was, now) {
  const [a, b] = [was.declarations[0], now.declarations[0]];
  return a !== undefined && isLibrary(a.path) && a.path === b?.path && a.index === b.index;
}

class Comparison {
  #results = new Map();
  /** By an earlier type's id, the flows that it was met in. */
  #flows = new Map();

  constructor(program, checker, earlier) {
    Object.assign(this, { program, checker, earlier });
  }

  entryPoints(before, after) {
    const { checker } = this;
    const breaks = [];
    const types = [];
    for (const [entry, file] of before) {
      const kept = after.has(entry) ? this.#exportsOf(after.get(entry)) : new Map();
      for (const [name, was] of this.#exportsOf(file)) {
        const now = kept.get(name);
        if (!now || (was.isValue && !now.isValue) || (was.isType && !now.isType)) {
          breaks.push(`${entry}: no longer exports ${now && was.isValue ? "the value " : ""}${name}`);
          continue;
        }
        if (was.isValue) breaks.push(...this.#types(...checker.getTypeOfSymbol([was.symbol, now.symbol]), "out", name));
        if (was.isType) types.push([name, was.symbol, now.symbol]);
      }
    }
    // An exported type flows as the values use it. One that none uses may flow either way.
    const flowsOf = new Map([...this.#flows].map(([id, flows]) => [id, [...flows]]));
    for (const [name, ...symbols] of types) {
      const [was, now] = symbols.map((symbol) => checker.getDeclaredTypeOfSymbol(symbol));
      const flows = flowsOf.get(was.id) ?? flowsOf.get(symbols[0].name) ?? ["in", "out"];
      breaks.push(...this.#typeParameters(...symbols.map((symbol) => this.#typeParametersOf(symbol)), name));
      for (const flow of flows) breaks.push(...this.#types(was, now, flow, name));
    }
    return breaks;
  }

  /** Both packages' additions to another module merge into one interface, so they are told apart by their files. */
  augmentationsOf(module) {
    const { program, checker } = this;
    const [before, after] = [new Map(), new Map()];
    for (const file of program.getSourceFileNames().filter((each) => !isLibrary(each))) {
      const blocks = program
        .getSourceFile(file)
        .statements.filter(({ kind, name }) => kind === SyntaxKind.ModuleDeclaration && name.text === module);
      for (const { name, members = [] } of blocks.flatMap(({ body }) => [...body.statements])) {
        const side = isWithin(this.earlier, file) ? before : after;
        for (const member of members) side.set(`${name.text}.${member.name.text}`, member);
      }
    }
    return [...before].flatMap(([path, was]) => {
      const now = after.get(path);
      if (now?.kind !== was.kind) return [`${path}: is gone`];
      return was.kind === SyntaxKind.MethodSignature
        ? this.#signature(...[was, now].map((node) => checker.getSignatureFromDeclaration(node)), "out", path)
        : this.#types(...[was, now].map((node) => checker.getTypeFromTypeNode(node.type)), "in", path);
    });
  }

  #exportsOf(file) {
    const { checker } = this;
    const module = checker.getSymbolOfSourceFile(file);
    if (!module) throw new Error(`${file} is missing. Build the package first`);
    return new Map(
      checker.getExportsOfModule(module).map((alias) => {
        const symbol = alias.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(alias) : alias;
        const isValue = (checker.getSymbolFlags(alias, true) & SymbolFlags.Value) !== 0 && !this.#isTypeOnly(alias);
        return [alias.name, { symbol, isValue, isType: (symbol.flags & SymbolFlags.Type) !== 0 }];
      }),
    );
  }

  #isTypeOnly(symbol) {
    if (!symbol || !(symbol.flags & SymbolFlags.Alias)) return false;
    const node = symbol.declarations[0].resolve();
    const typeOnly = node.isTypeOnly || node.parent.parent?.isTypeOnly;
    return typeOnly || this.#isTypeOnly(this.checker.getImmediateAliasedSymbol(symbol));
  }

  /** The name of an interface, class or alias that the package itself declares. */
  #ownNameOf(type) {
    const symbol = type.getAliasSymbol() ?? type.getSymbol();
    const named = symbol?.flags & (SymbolFlags.Interface | SymbolFlags.Class | SymbolFlags.TypeAlias);
    // A name that does not resolve has no declaration.
    return named && symbol.declarations.some(({ path }) => !isLibrary(path)) ? symbol.name : undefined;
  }

  #types(was, now, flow, outerPath) {
    if (was.id === now.id && !now.isErrorType()) return [];
    const name = this.#ownNameOf(was);
    if (INTERNAL.has(name)) return [];
    if (RECEIVED.has(name)) flow = "out";
    for (const key of [was.id, name]) this.#flows.set(key, new Set(this.#flows.get(key)).add(flow));
    // A named type's breaks are listed once, under its name.
    const path = name ?? outerPath;
    const key = `${was.id} ${now.id} ${flow}`;
    if (this.#results.has(key)) return this.#results.get(key);
    this.#results.set(key, []);
    const breaks = [...new Set(this.#compare(was, now, flow, path))];
    if (breaks.length > 0 && !name) this.#results.delete(key);
    else this.#results.set(key, breaks);
    return breaks;
  }

  #compare(was, now, flow, path) {
    const { checker } = this;
    const both = (test) => test(was) && test(now);
    const parts = (...getters) => getters.flatMap((get) => this.#types(was[get](), now[get](), flow, path));
    if (was.isErrorType() || now.isErrorType()) return [`${path}: does not resolve`];
    if ((flow === "in" ? now : was).flags & (TypeFlags.Any | TypeFlags.Unknown)) return [];
    if (now.flags & TypeFlags.Any || was.flags & TypeFlags.Any) return this.#changed(was, now, path);
    if (was.isUnionType() || now.isUnionType()) return this.#unions(was, now, flow, path);
    if (both(isObject)) return this.#objects(was, now, flow, path);
    // Each package has its own type parameters, so what depends on one is compared part by part.
    if (both((type) => type.isTypeParameter() || type.isUniqueESSymbolType())) return [];
    if (both((type) => type.isSubstitutionType())) return parts("getBaseType");
    if (both((type) => type.isIndexType())) return parts("getTarget");
    if (both((type) => type.isIndexedAccessType())) {
      const [bound, kept] = [was, now].map((type) => checker.getBaseConstraintOfType(type));
      return bound && kept ? this.#types(bound, kept, flow, path) : parts("getObjectType", "getIndexType");
    }
    if (both((type) => type.isConditionalType()))
      return parts("getCheckType", "getExtendsType", "getTrueType", "getFalseType");
    if (both((type) => type.isIntersectionType()) && was.getTypes().length === now.getTypes().length)
      return this.#pairs(was.getTypes(), now.getTypes(), flow, path);
    const fits = flow === "in" ? checker.isTypeAssignableTo(was, now) : checker.isTypeAssignableTo(now, was);
    return fits ? [] : this.#changed(was, now, path);
  }

  #changed(was, now, path) {
    return [`${path}: was ${this.checker.typeToString(was)}, is ${this.checker.typeToString(now)}`];
  }

  #pairs(before, after, flow, path) {
    return before.flatMap((was, at) => this.#types(was, after[at], flow, path));
  }

  #unions(was, now, flow, path) {
    const show = (type) => this.checker.typeToString(type);
    const [given, offered] = (flow === "in" ? [was, now] : [now, was]).map(alternativesOf);
    // A parameter that has become generic takes whatever its bound does.
    const isNewlyGeneric = (type) =>
      flow === "in" && type.isTypeParameter() && !given.some((one) => one.isTypeParameter());
    const taken = offered.flatMap((type) =>
      isNewlyGeneric(type) ? alternativesOf(type.getConstraint() ?? type) : type,
    );
    const breaks = given.flatMap((one) => {
      if (one.flags & TypeFlags.Never || taken.includes(one)) return [];
      const tries = [];
      for (const other of taken.toSorted((a, b) => this.#likeness(one, b) - this.#likeness(one, a))) {
        const found = flow === "in" ? this.#types(one, other, flow, path) : this.#types(other, one, flow, path);
        if (found.length === 0) return [];
        if (this.#likeness(one, other) > 0) tries.push(found);
      }
      return tries[0] ?? [`${path}: ${flow === "in" ? "no longer accepts" : "may now be"} ${show(one)}`];
    });
    // A user's `case "x"` stops compiling when a result can no longer be "x".
    const lost = alternativesOf(was).filter(
      (one) => flow === "out" && one.isStringLiteralType() && !this.checker.isTypeAssignableTo(one, now),
    );
    return [...breaks, ...lost.map((one) => `${path}: is never ${show(one)}`)];
  }

  /** Ranks the alternatives of a union, so that a break is told against the one that was meant. */
  #likeness(a, b) {
    if (!isObject(a) || !isObject(b)) return 0;
    const [ours, theirs] = [this.#membersOf(a), this.#membersOf(b)];
    const shared = [...ours.keys()].filter((name) => theirs.has(name)).length;
    const callable = [a, b].every((type) => type.getCallSignatures().length + type.getConstructSignatures().length > 0);
    return Number(callable) + shared / Math.max(ours.size, theirs.size, 1);
  }

  #membersOf(type) {
    const isPrivate = (symbol) =>
      symbol.name.startsWith("#") ||
      (symbol.valueDeclaration &&
        !isLibrary(symbol.valueDeclaration.path) &&
        hasModifier(symbol, ModifierFlags.Private));
    const members = type.getProperties().filter((symbol) => !isPrivate(symbol));
    // The name of a member that a symbol keys ends in that symbol's id.
    return new Map(members.map((symbol) => [symbol.name.replace(/^__@(\w+)@\d+$/, "[$1]"), symbol]));
  }

  #objects(was, now, flow, path) {
    const { checker } = this;
    const isForeign = (type) => type.isTypeReference() && isLibrary(type.getSymbol()?.declarations[0].path ?? "");
    const typeArguments = () => this.#pairs(checker.getTypeArguments(was), checker.getTypeArguments(now), flow, path);
    if (isForeign(was) && was.getProperty("_zod") && now.getProperty("_zod")) return this.#schemas(was, now, path);
    if (was.isTypeReference() && now.isTypeReference() && (isForeign(was) || was.isTupleType())) {
      if (was.getTarget().id === now.getTarget().id) return typeArguments();
      if (checker.isArrayType(was) && checker.isArrayType(now)) {
        const taker = flow === "in" ? now : was;
        return taker.getSymbol().name === "ReadonlyArray" ? typeArguments() : this.#changed(was, now, path);
      }
      if (was.isTupleType() && now.isTupleType()) {
        const sameShape = `${was.getTarget().elementFlags}` === `${now.getTarget().elementFlags}`;
        return sameShape ? typeArguments() : this.#changed(was, now, path);
      }
      if (isForeign(now)) {
        const fits = flow === "in" ? checker.isTypeAssignableTo(was, now) : checker.isTypeAssignableTo(now, was);
        return fits ? [] : this.#changed(was, now, path);
      }
    }
    return [
      ...this.#members(was, now, flow, path),
      ...this.#overloads(was.getCallSignatures(), now.getCallSignatures(), flow, path),
      ...this.#overloads(was.getConstructSignatures(), now.getConstructSignatures(), flow, `new ${path}`),
      ...was.getIndexInfos().flatMap(({ keyType, valueType }) => {
        const kept = now.getIndexInfos().find((info) => info.keyType.id === keyType.id);
        return kept ? this.#types(valueType, kept.valueType, flow, `${path}[]`) : [`${path}[]: is gone`];
      }),
    ];
  }

  /** A zod schema is its kind, what it accepts and what it gives. */
  #schemas(was, now, path) {
    const member = (type, name) => this.checker.getTypeOfSymbol(type.getProperty(name));
    const side = (name, flow) =>
      this.#types(...[was, now].map((type) => member(member(type, "_zod"), name)), flow, `${path}<${name}>`);
    const [kindWas, kindNow] = [was, now].map((type) => type.getSymbol()?.name);
    const kind = kindWas === kindNow ? [] : [`${path}: was a ${kindWas}, is a ${kindNow}`];
    return [...kind, ...side("input", "in"), ...side("output", "out")];
  }

  #members(was, now, flow, path) {
    const { checker } = this;
    const [before, after] = [this.#membersOf(was), this.#membersOf(now)];
    // Of an instance, a user writes only the abstract members. The rest come with the class.
    const isInstance = was.getSymbol()?.flags & SymbolFlags.Class && was.getConstructSignatures().length === 0;
    const flowOf = (member) => (isInstance && !hasModifier(member, ModifierFlags.Abstract) ? "out" : flow);
    const breaks = [];
    for (const [name, member] of before) {
      const [kept, at] = [after.get(name), `${path}.${name}`];
      if (!kept) breaks.push(`${at}: is gone`);
      else if (flowOf(kept) === "in" && isOptional(member) && !isOptional(kept)) breaks.push(`${at}: is now required`);
      else if (flowOf(kept) === "out" && !isOptional(member) && isOptional(kept)) breaks.push(`${at}: is now optional`);
      else if (!isSameLibraryMember(member, kept)) {
        breaks.push(...this.#types(...checker.getTypeOfSymbol([member, kept]), flowOf(member), at));
        if (flow === "out" && checker.isReadonlySymbol(kept) && !checker.isReadonlySymbol(member))
          breaks.push(`${at}: is now read-only`);
        for (const modifier of isInstance ? ["Protected", "Abstract"] : []) {
          if (hasModifier(kept, ModifierFlags[modifier]) && !hasModifier(member, ModifierFlags[modifier]))
            breaks.push(`${at}: is now ${modifier.toLowerCase()}`);
        }
      }
    }
    for (const [name, member] of after) {
      if (!before.has(name) && !isOptional(member) && flowOf(member) === "in")
        breaks.push(`${path}.${name}: is new and required`);
    }
    return breaks;
  }

  #overloads(before, after, flow, path) {
    return before.flatMap((was, at) => {
      const tries = after.map((now) => this.#signature(was, now, flow, path));
      if (tries.some((found) => found.length === 0)) return [];
      return tries[at] ?? [`${path}: has lost ${this.checker.signatureToString(was)}`];
    });
  }

  #signature(was, now, flow, path) {
    const { checker } = this;
    const [before, after] = [was.getParameters(), now.getParameters()];
    const required = (parameters) =>
      parameters.filter((parameter) => {
        const node = parameter.valueDeclaration?.resolve();
        return !node?.questionToken && !node?.dotDotDotToken;
      }).length;
    const breaks = this.#typeParameters(was.getTypeParameters(), now.getTypeParameters(), path);
    if (was.isAbstract !== now.isAbstract && (flow === "out" ? now : was).isAbstract)
      breaks.push(`${path}: ${flow === "out" ? "is now abstract" : "no longer accepts an abstract class"}`);
    if (flow === "out" && required(after) > required(before)) breaks.push(`${path}: requires more arguments`);
    for (const [at, parameter] of before.entries()) {
      const where = `${path}(${parameter.name})`;
      if (!after[at]) breaks.push(`${where}: is gone`);
      else breaks.push(...this.#types(...checker.getTypeOfSymbol([parameter, after[at]]), OPPOSITE[flow], where));
    }
    const [returned, returns] = [was, now].map((signature) => checker.getReturnTypeOfSignature(signature));
    // Nobody uses a result of void.
    if (flow === "out" && returned.flags & TypeFlags.Void) return breaks;
    return [...breaks, ...this.#types(returned, returns, flow, `${path}()`)];
  }

  #typeParametersOf(symbol) {
    const nodes = symbol.declarations.map((handle) => handle.resolve()).find((node) => node.typeParameters);
    return [...(nodes?.typeParameters ?? [])].map((node) => this.checker.getTypeAtLocation(node));
  }

  #typeParameters(before, after, path) {
    const { checker } = this;
    const required = (parameters) => parameters.filter((parameter) => !parameter.getDefault()).length;
    if (after.length < before.length || (before.length > 0 && required(after) > required(before)))
      return [`${path}: takes other type arguments`];
    const bounds = (parameters) => parameters.map((each) => each.getConstraint() ?? checker.getUnknownType());
    return this.#pairs(bounds(before), bounds(after), "in", `${path}<>`);
  }
}
