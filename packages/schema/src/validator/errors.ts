import type { OutputUnit } from "@cfworker/json-schema";
import { likeliest, unexpected, type Finding } from "../arguments/findings.js";
import { DETAILS } from "../arguments/limits.js";
import { MAX_PROBLEMS } from "../arguments/message.js";
import type { Path } from "../arguments/walk.js";
import { isRecord } from "../json.js";
import { declaredTypes, listOf, own, requiredOf, type Schema } from "../declarations/schema.js";
import { smallJson } from "../declarations/text.js";
import type { Prepared } from "./prepare.js";

/** Turns the library's errors, a flat list in which each is followed by its causes, into the first few findings. */
export function findingsOf(errors: OutputUnit[], { root, targets }: Prepared, json: unknown): Finding[] {
  function read(units: OutputUnit[], judged?: string): Finding[] {
    // The library lists each item that `minContains` did not count, though no one item is wrong.
    const uncounted = units.filter((unit) => unit.keyword === "minContains");
    const skipped = [...new Set(uncounted.map((unit) => unit.keywordLocation.replace(/minContains$/, "contains/")))];
    const findings = new Map<string, Finding>();
    let next = 0;
    for (const [index, unit] of units.entries()) {
      if (findings.size > MAX_PROBLEMS) break;
      if (index < next || skipped.some((location) => unit.keywordLocation.startsWith(location))) continue;
      next = index + 1;
      if (["anyOf", "oneOf", "propertyNames"].includes(unit.keyword)) {
        while (units[next]?.keywordLocation.startsWith(`${unit.keywordLocation}/`)) next++;
      }
      for (const finding of explain(unit, units.slice(index + 1, next), judged)) {
        // A wrong type is also outside the enum, whose values say more and come later.
        findings.set(JSON.stringify(finding.values ? [finding.path] : finding), finding);
      }
    }
    return [...findings.values()];
  }

  /** `judged` is the key, where the errors are about a key and not about its value. */
  function explain(unit: OutputUnit, causes: OutputUnit[], judged?: string): Finding[] {
    const { keyword, keywordLocation } = unit;
    const schema = schemaAt(keywordLocation);
    const path = pathAt(unit.instanceLocation);
    const value = judged ?? path.reduce(own, json);
    const invalid = (detail: string): Finding[] => [{ kind: "invalid", path, detail }];
    switch (keyword) {
      case "type":
        return [unexpected(value, path, declaredTypes(schema) ?? [], [])];
      case "const":
        return [unexpected(value, path, [], [schema.const])];
      case "enum":
        return listOf(schema.enum).length > 0
          ? [unexpected(value, path, [], listOf(schema.enum))]
          : invalid("is not allowed");
      case "required":
        return requiredOf(schema)
          .filter((name) => own(value, name) === undefined)
          .map((name) => ({ kind: "missing", path: [...path, name] }));
      case "not": {
        const rule = smallJson(schema.not);
        if (rule === "{}")
          return typeof path.at(-1) === "string" ? [{ kind: "unknown", path }] : invalid("is not allowed");
        return invalid(`must not match ${rule && !rule.includes('"$ref"') ? rule : 'its "not" rule'}`);
      }
      case "propertyNames": {
        const key = String(pathAt(causes[0]?.instanceLocation ?? "#").at(-1));
        return read(causes, key).map((finding) => {
          if (finding.kind !== "invalid") return finding;
          return { kind: "invalid", path: finding.path, detail: `is not allowed: its name ${finding.detail}` };
        });
      }
      case "anyOf":
      case "oneOf": {
        const branches = listOf(schema[keyword]);
        const failures = branches.map((_, index) => {
          return causes.filter((cause) => cause.keywordLocation.startsWith(`${keywordLocation}/${index}/`));
        });
        if (failures.some((units) => units.length === 0))
          return invalid("must fit only one of its forms, but fits several");
        const possible = failures.filter((_, index) => !isNever(branches[index]));
        const attempts = (possible.length > 0 ? possible : failures).map((units) => read(units, judged));
        return likeliest(attempts, value, path);
      }
      default: {
        // The other keywords only announce the errors that follow them.
        const detail = DETAILS[keyword]?.(schema[keyword]);
        return detail ? invalid(detail) : [];
      }
    }
  }

  function schemaAt(keywordLocation: string): Schema {
    const schema = stepsOf(keywordLocation)
      .slice(0, -1)
      .reduce<unknown>((holder, step) => {
        const part = own(holder, step);
        return typeof part === "string" ? targets[Number(part)] : part;
      }, root);
    return isRecord(schema) ? schema : {};
  }

  function pathAt(instanceLocation: string): Path {
    let value = json;
    return stepsOf(instanceLocation).map((step) => {
      const key = Array.isArray(value) ? Number(step) : step;
      value = own(value, key);
      return key;
    });
  }

  return read(errors);
}

function isNever(schema: unknown): boolean {
  return smallJson(own(schema, "not")) === "{}";
}

function stepsOf(pointer: string): string[] {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => decodeURIComponent(step).replaceAll("~1", "/").replaceAll("~0", "~"));
}
