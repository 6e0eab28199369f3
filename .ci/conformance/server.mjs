// The fixtures that the conformance scenarios call by name. Prints its URL, and stops when its input ends.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import {
  PublicMcpError,
  acceptedContent,
  inputRequired,
  prompt,
  resource,
  resourceTemplate,
  serve,
  tool,
  z,
} from "../../dist/host/src/index.js";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const WAV = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=";

const text = (value) => ({ type: "text", text: value });
const image = { type: "image", data: PNG, mimeType: "image/png" };
const embedded = (uri, value, mimeType = "text/plain") => ({
  type: "resource",
  resource: { uri, mimeType, text: value },
});
const say = (value) => ({ content: [text(value)] });
const user = (content) => ({ role: "user", content });

const form = (message, properties, required = Object.keys(properties)) => ({
  method: "elicitation/create",
  params: { message, requestedSchema: { type: "object", properties, required } },
});
const sample = (question) => ({
  method: "sampling/createMessage",
  params: { messages: [user(text(question))], maxTokens: 100 },
});
const roots = { method: "roots/list", params: {} };
const string = { type: "string" };
const askName = form("What is your name?", { name: string });
const confirm = form("Please confirm", { ok: { type: "boolean" } });

const fixture = (name, handler, metadata) => tool({ name, description: name, inputSchema: {}, ...metadata })(handler);

/** Asks until every question has an answer, then reports the answers. */
function interview(context, inputRequests, report, requestState) {
  const answers = context.inputResponses ?? {};
  const answered = Object.keys(inputRequests).every((key) => key in answers) && context.requestState === requestState;
  return answered ? say(`${report}: ${JSON.stringify(answers)}`) : inputRequired({ inputRequests, requestState });
}
const asking = (name, ...questions) => fixture(name, (_input, context) => interview(context, ...questions));

async function inSteps(steps, step) {
  for (const each of steps) {
    await step(each);
    await sleep(50);
  }
  return say("Done");
}
const log = (_input, context) =>
  inSteps(["Tool execution started", "Tool processing data", "Tool execution completed"], (line) =>
    context.notify(line),
  );

const titled = (titles) => titles.map((title, index) => ({ const: `value${index + 1}`, title }));
const options = ["option1", "option2", "option3"];

const tools = [
  fixture("test_simple_text", () => say("This is a simple text response for testing.")),
  fixture("test_image_content", () => ({ content: [image] })),
  fixture("test_audio_content", () => ({ content: [{ type: "audio", data: WAV, mimeType: "audio/wav" }] })),
  fixture("test_embedded_resource", () => ({
    content: [embedded("test://embedded-resource", "This is an embedded resource content.")],
  })),
  fixture("test_multiple_content_types", () => ({
    content: [
      text("Multiple content types test:"),
      image,
      embedded("test://mixed-content-resource", '{"test":"data","value":123}', "application/json"),
    ],
  })),
  fixture("test_error_handling", () => {
    throw new PublicMcpError("This tool intentionally returns an error for testing");
  }),
  fixture("test_tool_with_logging", log),
  fixture("test_logging_tool", log),
  fixture("test_tool_with_progress", (_input, context) => inSteps([0, 50, 100], (done) => context.progress(done, 100))),
  fixture("test_trigger_tool_change", (_input, { scope }) => {
    if (!scope.tools.remove("test_added")) scope.tools.add(fixture("test_added", () => say("Added")));
    return say("Changed");
  }),
  fixture("json_schema_2020_12_tool", (input) => input, {
    rawInputSchema: {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      type: "object",
      $defs: { address: { $anchor: "addressDef", type: "object", properties: { street: string, city: string } } },
      properties: {
        name: string,
        address: { $ref: "#/$defs/address" },
        contactMethod: { type: "string", enum: ["phone", "email"] },
        phone: string,
        email: string,
      },
      allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
      if: { properties: { contactMethod: { const: "phone" } }, required: ["contactMethod"] },
      // oxlint-disable-next-line unicorn/no-thenable -- a JSON Schema keyword
      then: { required: ["phone"] },
      else: { required: ["email"] },
      additionalProperties: false,
    },
  }),

  fixture("test_sampling", (input, context) => interview(context, { reply: sample(input.prompt) }, "LLM response"), {
    inputSchema: { prompt: z.string() },
  }),
  fixture(
    "test_elicitation",
    ({ message }, context) =>
      interview(context, { who: form(message, { username: string, email: string }) }, "User response"),
    { inputSchema: { message: z.string() } },
  ),
  asking(
    "test_elicitation_sep1034_defaults",
    {
      profile: form(
        "Check the defaults",
        {
          name: { type: "string", default: "John Doe" },
          age: { type: "integer", default: 30 },
          score: { type: "number", default: 95.5 },
          status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
          verified: { type: "boolean", default: true },
        },
        [],
      ),
    },
    "Elicitation completed",
  ),
  asking(
    "test_elicitation_sep1330_enums",
    {
      choices: form(
        "Choose",
        {
          untitledSingle: { type: "string", enum: options },
          titledSingle: { type: "string", oneOf: titled(["First Option", "Second Option", "Third Option"]) },
          legacyEnum: { type: "string", enum: ["opt1", "opt2", "opt3"], enumNames: ["One", "Two", "Three"] },
          untitledMulti: { type: "array", items: { type: "string", enum: options } },
          titledMulti: { type: "array", items: { anyOf: titled(["First Choice", "Second Choice", "Third Choice"]) } },
        },
        [],
      ),
    },
    "Elicitation completed",
  ),
  asking("test_missing_capability", { reply: sample("Anything") }, "Sampled"),
  asking("test_streaming_elicitation", { confirm }, "Confirmed"),
  fixture("test_input_required_result_elicitation", (_input, { inputResponses }) => {
    const answer = acceptedContent(inputResponses, "user_name", z.object({ name: z.string() }));
    return answer ? say(`Hello, ${answer.name}!`) : inputRequired({ inputRequests: { user_name: askName } });
  }),
  asking(
    "test_input_required_result_sampling",
    { capital_question: sample("What is the capital of France?") },
    "Sampled",
  ),
  asking("test_input_required_result_list_roots", { client_roots: roots }, "Roots"),
  asking("test_input_required_result_request_state", { confirm }, "state-ok", "asked"),
  asking("test_input_required_result_tampered_state", { confirm }, "state-ok", "asked"),
  asking(
    "test_input_required_result_multiple_inputs",
    { user_name: askName, greeting: sample("Generate a greeting"), client_roots: roots },
    "Answers",
    "asked",
  ),
  fixture("test_input_required_result_multi_round", (_input, context) =>
    context.requestState === undefined
      ? inputRequired({ inputRequests: { step1: askName }, requestState: "first" })
      : interview(context, { step2: form("What is your favorite color?", { color: string }) }, "Answers", "second"),
  ),
  fixture("test_input_required_result_capabilities", (_input, context) =>
    interview(context, context.canElicit ? { confirm } : { reply: sample("Anything") }, "Answers"),
  ),
];

const described = (name, rest) => ({ name, description: name, ...rest });
const required = (...names) => ({ arguments: names.map((name) => described(name, { required: true })) });

const resources = [
  resource(described("static-text", { uri: "test://static-text" }))(
    () => "This is the content of the static text resource.",
  ),
  resource(described("static-binary", { uri: "test://static-binary", mimeType: "image/png" }))(() =>
    Buffer.from(PNG, "base64"),
  ),
  resourceTemplate(described("template", { uriTemplate: "test://template/{id}/data" }))((_uri, { id }) => ({
    id,
    templateTest: true,
    data: `Data for ID: ${id}`,
  })),
];

const prompts = [
  prompt(described("test_simple_prompt"))(() => "This is a simple prompt for testing."),
  prompt(described("test_prompt_with_arguments", required("arg1", "arg2")))(
    ({ arg1, arg2 }) => `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`,
  ),
  prompt(described("test_prompt_with_embedded_resource", required("resourceUri")))(({ resourceUri }) => [
    user(embedded(resourceUri, "Embedded resource content for testing.")),
    user(text("Please process the embedded resource above.")),
  ]),
  prompt(described("test_prompt_with_image"))(() => [user(image), user(text("Please analyze the image above."))]),
  prompt(described("test_input_required_result_prompt"))((_args, { inputResponses }) => {
    const answer = acceptedContent(inputResponses, "user_context");
    const user_context = form("What context should the prompt use?", { context: string });
    return answer ? `Context: ${answer.context}` : inputRequired({ inputRequests: { user_context } });
  }),
];

const server = await serve(
  {
    info: { name: "codecall-conformance", version: "1.0.0" },
    requestState: { key: randomBytes(32) },
    logging: { level: "warn" },
    tools,
    resources,
    prompts,
  },
  { port: 0 },
);
console.log(server.url);
process.stdin.on("end", server.close).resume();
