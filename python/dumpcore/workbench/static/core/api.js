// Requests to the workbench's own process. This file's address holds the token.

import { parse, tryParse } from "./json.js";

// A browser opens six connections to a host. One stays free for saving and for the connection's state.
const MOST_STREAMS = 5;
let streams = 0;

async function send(path, body, signal) {
  const address = new URL(`../../api/${path}`, import.meta.url);
  const response = await fetch(address, { method: "POST", body: JSON.stringify(body), signal });
  if (response.ok) return response;
  const text = await response.text();
  const failure = tryParse(text) ?? { message: text };
  throw Object.assign(new Error(failure.message), { code: failure.code });
}

export async function post(path, body = {}) {
  return parse(await (await send(path, body)).text());
}

/** Yields each line of an answer as it arrives. Aborting `signal` cancels the work behind it. */
export async function* stream(path, body, signal) {
  if (streams >= MOST_STREAMS) throw new Error(`${MOST_STREAMS} calls are running already. Cancel one first.`);
  streams += 1;
  try {
    const reader = (await send(path, body, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
    let pending = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      const lines = part.value.split("\n");
      lines[0] = pending + lines[0];
      pending = lines.pop();
      yield* lines.map(parse);
    }
  } finally {
    streams -= 1;
  }
}
