import {
  type GetPromptResult,
  type InputRequiredResult,
  type ListPromptsResult,
  isInputRequiredResult,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { ExecutionContext } from "../context.js";
import { type Class, Declarations, type Decorator, check, text } from "../declare/declarations.js";
import { InvalidInputError, PublicMcpError } from "../errors.js";
import { isRecord } from "../json.js";
import type { Invocation } from "../request.js";
import type { Scope } from "../scope.js";
import type { Home } from "../tools/entry.js";
import { FunctionDeclaration, Handler } from "./handler.js";

export interface PromptMetadata {
  name: string;
  title?: string;
  description?: string;
  arguments?: { name: string; description?: string; required?: boolean }[];
}

type Args = [args: Record<string, string>];
export type PromptFunction = FunctionDeclaration<PromptMetadata, Args>;
export type PromptDeclaration = Class<PromptContext<object>> | PromptFunction;

/** The base class of a prompt. A new instance serves each request. */
export abstract class PromptContext<Arguments = Record<string, string>> extends ExecutionContext {
  /** Returns the text of one user message, an array of messages, or `{ messages }`. */
  abstract execute(args: Arguments): unknown;
}

const prompts = new Declarations<PromptMetadata>("@Prompt or prompt()");
const description = z.string().optional();
const promptSchema = z.strictObject({
  name: text,
  title: z.string().optional(),
  description,
  arguments: z.array(z.strictObject({ name: text, description, required: z.boolean().optional() })).optional(),
});

export function Prompt(metadata: PromptMetadata): Decorator<PromptContext<object>> {
  check(promptSchema, metadata, `prompt "${metadata?.name}"`);
  return prompts.decorator(metadata);
}

/** Declares a prompt as a function: `prompt({ name, arguments })((args, context) => ...)`. */
export function prompt(metadata: PromptMetadata): (handler: PromptFunction["handler"]) => PromptFunction {
  check(promptSchema, metadata, `prompt "${metadata?.name}"`);
  return (handler) => new FunctionDeclaration<PromptMetadata, Args>(metadata, handler);
}

export class PromptTable {
  readonly #byName = new Map<string, Handler<PromptMetadata, Args>>();
  readonly #scope: Scope;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  /** A prompt whose name is taken is offered as `<owner id>:<name>`. */
  add(declaration: PromptDeclaration, home: Home): void {
    const handler = new Handler(declaration, prompts, home, this.#scope);
    const { name } = handler.metadata;
    const free = [name, `${home.owner.id}:${name}`].find((each) => !this.#byName.has(each));
    if (free === undefined) throw new Error(`Two prompts are named "${home.owner.id}:${name}"`);
    this.#byName.set(free, handler);
  }

  list(): ListPromptsResult {
    return { prompts: [...this.#byName].map(([name, { metadata }]) => ({ ...structuredClone(metadata), name })) };
  }

  async get(invocation: Invocation, name: string, args: Args[0] = {}): Promise<GetPromptResult | InputRequiredResult> {
    const handler = this.#byName.get(name);
    if (!handler) throw new PublicMcpError(`Prompt "${name}" not found`, "PROMPT_NOT_FOUND", 404);
    const missing = handler.metadata.arguments?.find((each) => each.required && !Object.hasOwn(args, each.name));
    if (missing) throw new InvalidInputError(`Prompt "${name}" needs the argument "${missing.name}"`);
    return handler.run(invocation, [args], (value) => toMessages(name, value));
  }
}

function toMessages(name: string, value: unknown): GetPromptResult | InputRequiredResult {
  if (isInputRequiredResult(value)) return value;
  if (typeof value === "string") return { messages: [{ role: "user", content: { type: "text", text: value } }] };
  if (Array.isArray(value)) return { messages: value };
  if (isRecord(value) && Array.isArray(value.messages)) return { ...value, messages: value.messages };
  throw new TypeError(`Prompt "${name}" must return text, an array of messages, or { messages }`);
}
