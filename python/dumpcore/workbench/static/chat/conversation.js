// A chat's turns. Messages and settings are kept in OpenMCP's shapes, and translated for the endpoint.

import { textOf } from "../result/content.js";
import { stream } from "../core/api.js";
import { call, failed } from "../core/calls.js";
import { asList, asObject, isObject, tryParse } from "../core/json.js";
import { isReadOnly, session } from "../core/session.js";
import { frozen, live } from "../core/tabs.js";

const MOST_ROUNDS = 20;
const DEFAULTS = {
  modelIndex: 0,
  systemPrompt: "",
  enableTools: [],
  temperature: 0.6,
  contextLength: 20,
  enableWebSearch: false,
  parallelToolCalls: true,
};

export function prepare(storage) {
  storage.messages = asList(storage.messages).filter(isObject);
  storage.settings = { ...structuredClone(DEFAULTS), ...asObject(storage.settings) };
  storage.settings.enableTools = asList(storage.settings.enableTools).filter(isObject);
}

export const isEnabled = (settings, name) => settings.enableTools.find((each) => each.name === name)?.enabled !== false;

export function enable(settings, { name, description, inputSchema }, enabled) {
  const entry = settings.enableTools.find((each) => each.name === name);
  if (entry) entry.enabled = enabled;
  else settings.enableTools.push({ name, description, inputSchema, enabled });
}

// MCP allows more in a tool's name than endpoints do.
const functionName = (name) => String(name).replace(/[^\w-]/g, "_").slice(0, 64);

export function toolOf(toolCall) {
  const name = toolCall.function?.name;
  const { tools } = session.catalog;
  return (tools.find((tool) => tool.name === name) ?? tools.find((tool) => functionName(tool.name) === name))?.name ?? name;
}

export const argumentsOf = (toolCall) => tryParse(toolCall.function?.arguments || "{}");

/** The answer to a tool call of message `index`. Some endpoints use the same ids in every turn. */
export function answerTo(messages, index, toolCall) {
  for (let at = index + 1; messages[at]?.role === "tool"; at++) {
    if (messages[at].tool_call_id === toolCall.id) return messages[at];
  }
}

export const contentOf = ({ content }) => (Array.isArray(content) ? textOf({ content }) : String(content ?? ""));

function request({ messages, settings }) {
  // The context starts at a question, so that no tool's answer is parted from its call.
  let start = Math.max(0, messages.length - (Math.floor(settings.contextLength) || messages.length));
  while (start > 0 && messages[start]?.role !== "user") start -= 1;
  const turns = messages.flatMap((message, index) => {
    const [content, calls] = [contentOf(message), asList(message.tool_calls)];
    if (index < start || message.role === "tool") return [];
    if (!calls.length) return content ? [{ role: message.role, content }] : [];
    const tool_calls = calls.map(({ index, ...toolCall }) => toolCall);
    const answers = calls.map((toolCall) => ({
      role: "tool",
      tool_call_id: toolCall.id,
      content: contentOf(answerTo(messages, index, toolCall) ?? { content: "The call was not made." }),
    }));
    return [{ role: "assistant", content: content || null, tool_calls }, ...answers];
  });
  const system = [settings.systemPrompt, session.server.instructions].filter(Boolean).join("\n\n");
  const tools = session.catalog.tools
    .filter((tool) => isEnabled(settings, tool.name))
    .map(({ name, description, inputSchema }) => ({
      type: "function",
      function: { name: functionName(name), description, parameters: inputSchema },
    }));
  return {
    messages: system ? [{ role: "system", content: system }, ...turns] : turns,
    temperature: typeof settings.temperature === "number" ? settings.temperature : undefined,
    tools: tools.length ? tools : undefined,
    parallel_tool_calls: tools.length && !settings.parallelToolCalls ? false : undefined,
  };
}

function add(messages, message, state = "success") {
  messages.push({ ...message, extraInfo: { created: Date.now(), state, serverName: session.endpoint.model } });
  return messages.at(-1);
}

function absorb(message, chunk) {
  const delta = chunk.choices?.[0]?.delta ?? {};
  message.content += delta.content ?? "";
  if (chunk.usage) message.extraInfo.usage = chunk.usage;
  for (const { index, id, function: part, type, ...rest } of asList(delta.tool_calls)) {
    message.tool_calls ??= [];
    const calls = message.tool_calls;
    // Not every endpoint numbers its calls, or gives them ids.
    let toolCall = calls.findLast((each) => (id ? each.id === id : each.index === (index ?? each.index)));
    if (!toolCall) {
      const fresh = { id: id || `call_${calls.length}`, index: index ?? calls.length, type: "function" };
      calls.push({ ...fresh, function: { name: "", arguments: "" } });
      toolCall = calls.at(-1);
    }
    Object.assign(toolCall, rest);
    toolCall.function.name ||= part?.name ?? "";
    toolCall.function.arguments += isObject(part?.arguments) ? JSON.stringify(part.arguments) : (part?.arguments ?? "");
  }
}

async function reply(storage, signal) {
  const body = request(storage);
  const message = add(storage.messages, { role: "assistant", content: "" }, "none");
  try {
    for await (const { chunk, error } of stream("chat/stream", body, signal)) {
      if (error) throw new Error(error);
      absorb(message, chunk);
    }
    message.extraInfo.state = "success";
    return message;
  } catch (error) {
    const [state, reason] = signal.aborted ? ["abort", "Stopped."] : ["receive chunk error", error.message];
    Object.assign(message.extraInfo, { state, reason });
    delete message.tool_calls;
    return message;
  }
}

function confirmed(state, toolCall, signal) {
  return new Promise((resolve) => {
    state.confirming = { toolCall, resolve };
    signal.addEventListener("abort", () => resolve(false));
  }).finally(() => (state.confirming = null));
}

/** Resolves to a response and OpenMCP's word for how it went. */
async function useTool(tab, toolCall, signal) {
  const [name, args, state] = [toolOf(toolCall), argumentsOf(toolCall), live(tab)];
  if (!session.catalog.tools.some((tool) => tool.name === name) || !isEnabled(tab.storage.settings, name)) {
    return [`No tool named ${name} is enabled.`, "no tool function"];
  }
  if (!isObject(args)) return ["The arguments are not a JSON object.", "parse json error"];
  if (signal.aborted || (!isReadOnly(name) && !(await confirmed(state, toolCall, signal)))) {
    return ["The user did not allow this call.", "abort"];
  }
  const { response } = await call({ kind: "tool", name, arguments: args }, signal, ({ message }) => {
    if (message.method === "notifications/progress") state.progress = message.params;
  });
  state.progress = null;
  return [response, signal.aborted ? "abort" : failed(response) ? "tool call failed" : "success"];
}

export async function converse(tab, text) {
  const [{ storage }, state, running] = [tab, live(tab), new AbortController()];
  Object.assign(state, { running, started: performance.now(), progress: null });
  if (text) add(storage.messages, { role: "user", content: text });
  try {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const message = await reply(storage, running.signal);
      for (const [index, toolCall] of asList(message.tool_calls).entries()) {
        const [response, outcome] = await useTool(tab, toolCall, running.signal);
        const blocks = asList(response.content);
        const content = blocks.length ? blocks : [{ type: "text", text: textOf(response) }];
        add(storage.messages, { role: "tool", index, tool_call_id: toolCall.id, content: frozen(content) }, outcome);
      }
      if (!message.tool_calls || running.signal.aborted) return;
    }
    const last = add(storage.messages, { role: "assistant", content: "" }, "max epochs");
    last.extraInfo.reason = `Stopped after ${MOST_ROUNDS} rounds of tool calls.`;
  } finally {
    state.running = null;
  }
}
