import { z } from "zod";
import type { Container } from "../container.js";
import {
  FunctionTool,
  type ToolDeclaration,
  type ToolMetadata,
  type Visibility,
  isZodSchema,
  toolMetadataOf,
} from "../declare/tool.js";
import type { JsonSchema } from "../json.js";
import type { Surface } from "../request.js";
import { type ToolCall, ToolContext } from "./context.js";
import { type OutputRule, outputRuleOf, toJsonSchema } from "./schemas.js";

export interface Owner {
  readonly kind: "app" | "plugin" | "server";
  readonly id: string;
}

/** Where something was declared. */
export interface Home {
  readonly owner: Owner;
  readonly appId: string | undefined;
  readonly providers: Container;
}

/** A tool as one server holds it. */
export interface ToolEntry {
  readonly name: string;
  /** `<owner id>:<name>`, which no other tool of the server has. */
  readonly fullName: string;
  readonly owner: Owner;
  /** The app that declares it, itself or through a plugin. */
  readonly appId: string | undefined;
  readonly metadata: ToolMetadata;
  readonly visibility: Visibility;
  /** Built on first use. */
  readonly inputSchema: JsonSchema;
  /** Built on first use. */
  readonly outputSchema: JsonSchema | undefined;
  /** @internal */
  readonly inputParser: z.ZodType | undefined;
}

type Input = Record<string, unknown>;

export class RegisteredTool implements ToolEntry {
  readonly name: string;
  readonly fullName: string;
  readonly owner: Owner;
  readonly appId: string | undefined;
  readonly metadata: ToolMetadata;
  readonly visibility: Visibility;
  readonly #declaration: ToolDeclaration;
  readonly #providers: Container;
  #inputParser: z.ZodType | undefined;
  #output: OutputRule | undefined;
  #inputSchema: JsonSchema | undefined;
  #outputSchema: JsonSchema | undefined;

  constructor(declaration: ToolDeclaration, { owner, appId, providers }: Home) {
    const metadata = toolMetadataOf(declaration, describeOwner(owner));
    if (!(declaration instanceof FunctionTool || declaration.prototype instanceof ToolContext)) {
      throw new TypeError(`The class of tool "${metadata.name}" must extend ToolContext`);
    }
    this.name = metadata.id ?? metadata.name;
    this.fullName = `${owner.id}:${this.name}`;
    this.owner = owner;
    this.appId = appId;
    this.metadata = metadata;
    this.visibility = metadata.visibility ?? (metadata.hideFromDiscovery ? "hidden" : "public");
    this.#declaration = declaration;
    this.#providers = providers;
    if (this.#lacksHandler())
      throw new TypeError(`The class of tool "${metadata.name}" needs an execute(input) method`);
  }

  get providers(): Container {
    return this.#providers;
  }

  /** Absent for a tool whose arguments pass through unchecked. */
  get inputParser(): z.ZodType | undefined {
    const { inputSchema, rawInputSchema } = this.metadata;
    if (this.#inputParser) return this.#inputParser;
    if (isZodSchema(inputSchema)) return inputSchema;
    if (rawInputSchema && Object.keys(inputSchema).length === 0) return undefined;
    return (this.#inputParser = z.object(inputSchema));
  }

  get output(): OutputRule | undefined {
    return (this.#output ??= outputRuleOf(this.metadata.outputSchema));
  }

  get inputSchema(): JsonSchema {
    // A tool lacks a parser only when it has a raw schema.
    return (this.#inputSchema ??= this.metadata.rawInputSchema ?? toJsonSchema(this.inputParser as z.ZodType, "input"));
  }

  get outputSchema(): JsonSchema | undefined {
    return (this.#outputSchema ??=
      this.metadata.rawOutputSchema ?? (this.output && toJsonSchema(this.output.structured, "output")));
  }

  createContext(call: ToolCall): ToolContext<Input> {
    const declaration = this.#declaration;
    if (declaration instanceof FunctionTool) return new FunctionContext(call, declaration);
    return Reflect.construct(declaration, [call]) as ToolContext<Input>;
  }

  #lacksHandler(): boolean {
    const declaration = this.#declaration;
    if (declaration instanceof FunctionTool || typeof declaration.prototype.execute === "function") return false;
    try {
      // It may be a field, which only an instance shows. This one serves no call, so it has no request.
      return typeof this.createContext({ tool: this } as unknown as ToolCall).execute !== "function";
    } catch {
      return false; // Its constructor needs a request, so only a call can tell.
    }
  }
}

class FunctionContext extends ToolContext<Input> {
  readonly #tool: FunctionTool;

  constructor(call: ToolCall, tool: FunctionTool) {
    super(call);
    this.#tool = tool;
  }

  execute(input: Input): unknown {
    // tool() has tied the handler's input type to the schema that parsed this.
    return this.#tool.handler(input as never, this as never);
  }
}

/** Whether a client on this surface may call the tool by name. */
export function isReachable({ visibility, metadata }: ToolEntry, surface: Surface): boolean {
  return visibility !== "internal" && (metadata.availableWhen?.surface?.includes(surface) ?? true);
}

export function describeOwner({ kind, id }: Owner): string {
  return kind === "server" ? "The server" : `The ${kind} "${id}"`;
}
