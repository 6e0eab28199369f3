import { digest } from "#core/plugin";
import type { Scope, ToolEntry } from "codecall/host";
import type { CodeCallPluginOptions } from "../options.js";
import { isExposed } from "./visibility.js";

const PORTABLE = /^[a-zA-Z0-9_-]{1,64}$/;

/** Spells listed names as every model API accepts them. The table depends on the tools alone, not on a listing. */
export class PortableNames {
  #version: number | undefined;
  readonly #portable = new Map<string, string>();
  readonly #original = new Map<string, string>();

  constructor(
    private readonly scope: Scope,
    private readonly options: CodeCallPluginOptions,
  ) {}

  portable(name: string): string {
    this.#update();
    return this.#portable.get(name) ?? name;
  }

  original(name: string): string {
    this.#update();
    return this.#original.get(name) ?? name;
  }

  #update(): void {
    const { tools } = this.scope;
    if (this.#version === tools.version) return;
    this.#version = tools.version;
    this.#portable.clear();
    this.#original.clear();
    const exposes = (tool: ToolEntry): boolean => tool.visibility !== "internal" && isExposed(tool, this.options);
    const exposed = tools.list().filter(exposes);
    // Tools that share a name are listed by their full names.
    const shared = exposed.filter((tool) => tools.findAll(tool.name).filter(exposes).length > 1);
    const names = new Set([...exposed.map((tool) => tool.name), ...shared.map((tool) => tool.fullName)]);
    for (const name of names) {
      if (PORTABLE.test(name)) continue;
      const plain = name.replace(/[^a-zA-Z0-9_-]/g, "_");
      const free = PORTABLE.test(plain) && !names.has(plain) && !this.#original.has(plain);
      const spelling = free ? plain : `${plain.slice(0, 55)}_${digest(name, 8)}`;
      this.#portable.set(name, spelling);
      this.#original.set(spelling, name);
    }
  }
}
