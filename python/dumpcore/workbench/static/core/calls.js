// Calls to the MCP server.

import { stream } from "./api.js";
import { asList, asObject, isObject, tryParse } from "./json.js";
import { frozen, live, RESPONSE_KEYS } from "./tabs.js";

const MOST_MESSAGES = 200;

/** The dump that the last answer spoke of, which a new form starts with. */
export const recent = { dumpId: undefined };

/** Resolves to `{response, milliseconds, bytes}`. As in a tabs file, a protocol error is a string. */
export async function call(request, signal, onMessage = () => {}) {
  try {
    for await (const event of stream("call", request, signal)) {
      if (event.message) {
        onMessage(event);
        continue;
      }
      const { result, error, milliseconds, bytes } = event;
      recent.dumpId = result?.structuredContent?.dump_id ?? recent.dumpId;
      return { response: frozen(result ?? error), milliseconds, bytes };
    }
    return { response: "The workbench stopped before the answer came." };
  } catch (error) {
    return { response: signal?.aborted ? "Cancelled." : error.message };
  }
}

/** Runs a call for a tab, which keeps its answer even if another tab is showing by then. */
export async function run(tab, request) {
  const state = live(tab);
  const running = new AbortController();
  Object.assign(state, { running, started: performance.now(), progress: null, messages: [] });
  const { response, ...lastCall } = await call(request, running.signal, (event) => {
    if (event.message.method === "notifications/progress") state.progress = event.message.params;
    // The request stays, however much progress follows it.
    const [first, ...rest] = [...state.messages, event];
    state.messages = [first, ...rest.slice(-MOST_MESSAGES)];
  });
  if (state.running !== running) return;
  state.running = null;
  tab.storage[RESPONSE_KEYS[request.kind] ?? RESPONSE_KEYS.resource] = response;
  tab.storage.lastCall = { ...lastCall, name: request.name };
}

export const runTool = (tab) =>
  run(tab, { kind: "tool", name: tab.storage.currentToolName, arguments: asObject(tab.storage.formData) });

export const failed = (response) => typeof response === "string" || response?.isError === true;

/** The data in an answer: its structured content, or its only text if that is JSON. */
export function bodyOf(response) {
  const blocks = asList(response?.content ?? response?.contents);
  const body = response?.structuredContent ?? (blocks.length === 1 ? tryParse(blocks[0]?.text) : undefined);
  return isObject(body) || Array.isArray(body) ? body : undefined;
}
