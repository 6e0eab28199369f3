/** A result may come as text and as structured content, each up to what a script can take, and escaped. */
export const MAX_MESSAGE_BYTES = 128 * 2 ** 20;
export const TOO_LARGE = "sent a message of more than 128 MiB";

const CR = 0x0d;
const LF = 0x0a;
const EVENT_ENDS = ["\n\n", "\n\r", "\r\r"];

/** The same response, whose body fails once it, or one event of an event stream, outgrows the limit. */
export function withMessageLimit(response: Response): Response {
  if (!response.body || response.status > 599) return response;
  const isStream = response.ok && /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
  let bytes = 0;
  let last: number | undefined;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      if (isStream && endsEvent(last, chunk)) bytes = 0;
      last = chunk.at(-1) ?? last;
      if ((bytes += chunk.length) > MAX_MESSAGE_BYTES) throw new Error(`The server ${TOO_LARGE}`);
      controller.enqueue(chunk);
    },
  });
  const { url, redirected, type } = response;
  return Object.defineProperties(new Response(response.body.pipeThrough(limit), response), {
    url: { value: url },
    redirected: { value: redirected },
    type: { value: type },
  });
}

/** Whether the chunk has a blank line, which may start with the byte before it. */
function endsEvent(before: number | undefined, chunk: Uint8Array): boolean {
  if ((before === LF && chunk[0] === LF) || ((before === LF || before === CR) && chunk[0] === CR)) return true;
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  return EVENT_ENDS.some((end) => bytes.includes(end));
}
