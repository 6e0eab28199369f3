import { type Execution, ExecutionContext } from "../context.js";
import type { Class, Declarations } from "../declare/declarations.js";
import { asError } from "../errors.js";
import { EarlyAnswer } from "../flows/run.js";
import { logFailure } from "../logger.js";
import { type Invocation, endInvocation } from "../request.js";
import type { Scope } from "../scope.js";
import { type Home, describeOwner } from "../tools/entry.js";

/** A resource or a prompt that is written as a function. */
export class FunctionDeclaration<Metadata, Args extends unknown[]> {
  readonly metadata: Metadata;
  readonly handler: (...args: [...Args, ExecutionContext]) => unknown;

  constructor(metadata: Metadata, handler: FunctionDeclaration<Metadata, Args>["handler"]) {
    this.metadata = metadata;
    this.handler = handler;
  }
}

class FunctionContext extends ExecutionContext {}

/** A resource or a prompt as one server holds it, whichever way it was written. */
export class Handler<Metadata extends { name: string }, Args extends unknown[]> {
  readonly metadata: Metadata;
  readonly #declaration: Class | FunctionDeclaration<Metadata, Args>;
  readonly #home: Home;
  readonly #scope: Scope;

  constructor(
    declaration: Class | FunctionDeclaration<Metadata, Args>,
    classes: Declarations<Metadata>,
    home: Home,
    scope: Scope,
  ) {
    this.metadata =
      declaration instanceof FunctionDeclaration
        ? declaration.metadata
        : classes.require(declaration, describeOwner(home.owner));
    this.#declaration = declaration;
    this.#home = home;
    this.#scope = scope;
  }

  async run<Result>(invocation: Invocation, args: Args, toResult: (value: unknown) => Result): Promise<Result> {
    invocation.request.running++;
    try {
      return toResult(await this.#execute({ scope: this.#scope, providers: this.#home.providers, invocation }, args));
    } catch (thrown) {
      const error = asError(thrown);
      logFailure(this.#scope.logger, "A resource or prompt failed", error, { name: this.metadata.name });
      throw error;
    } finally {
      await endInvocation(invocation.request, this.#scope.logger);
    }
  }

  async #execute(execution: Execution, args: Args): Promise<unknown> {
    const declaration = this.#declaration;
    const { name } = this.metadata;
    await execution.providers.prepare(execution.invocation.request);
    try {
      if (declaration instanceof FunctionDeclaration) {
        return await declaration.handler(...args, new FunctionContext(execution, name));
      }
      const instance = Reflect.construct(declaration, [execution, name]) as { execute(...args: Args): unknown };
      return await instance.execute(...args);
    } catch (thrown) {
      if (thrown instanceof EarlyAnswer) return thrown.value;
      throw thrown;
    }
  }
}
