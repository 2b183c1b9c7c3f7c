// The tabs, held as OpenMCP's own document so that keys we do not know are saved with the rest.

import { post } from "./api.js";
import { asList, asObject, copyOf, withKey } from "./json.js";
import { session } from "./session.js";

const SAVE_DELAY = 100;

// OpenMCP has no journal, and shows that tab as a chooser.
export const KINDS = {
  chooser: { componentIndex: -1, icon: "icon-blank", name: "New tab" },
  resource: { componentIndex: 0, icon: "icon-file", name: "Resources" },
  prompt: { componentIndex: 1, icon: "icon-chat", name: "Prompts" },
  tool: { componentIndex: 2, icon: "icon-tool", name: "Tools" },
  chat: { componentIndex: 3, icon: "icon-robot", name: "Chat" },
  journal: { componentIndex: -1, icon: "icon-blank", name: "Journal" },
};
export const RESPONSE_KEYS = {
  tool: "lastToolCallResponse",
  prompt: "lastPromptGetResponse",
  resource: "lastResourceReadResponse",
};

export const file = Vue.reactive({ document: null, path: "", notice: null, failure: null, saved: true });

let server, revision, stopWatching;
let [changed, saving, lastSaveTook] = [false, false, 0];
const lives = new WeakMap();
let lastKey = 0;

/** What a tab holds only while the page is open: its call in progress and that call's raw messages. */
export function live(tab) {
  const raw = Vue.toRaw(tab);
  if (!lives.has(raw)) lives.set(raw, Vue.shallowReactive({ key: ++lastKey, running: null, messages: [] }));
  return lives.get(raw);
}

/** Marks a large value that never changes, so that Vue does not track its insides. */
export const frozen = (value) => (value && typeof value === "object" ? Vue.markRaw(value) : value);

export function kindOf(tab) {
  const kind = Object.keys(KINDS).find((name) => KINDS[name].componentIndex === tab.componentIndex) ?? "chooser";
  return kind === "chooser" && tab.storage.journal ? "journal" : kind;
}

export function setKind(tab, kind) {
  Object.assign(tab, KINDS[kind]);
  if (kind === "journal") tab.storage.journal = {};
}

export function openTab(kind, storage = {}) {
  const { tabs } = file.document;
  tabs.push({ type: "blank", storage: { activeNames: [0], ...storage } });
  setKind(tabs.at(-1), kind);
  file.document.currentIndex = tabs.length - 1;
  return tabs.at(-1);
}

/** A tool tab filled with another call's arguments. Consent was given for that call, not for this one. */
export function openTool(name, given, recorded) {
  const formData = withKey(copyOf(asObject(given)), "user_confirmed", undefined);
  const tab = openTab("tool", { currentToolName: name, formData, recordedResponse: frozen(recorded) });
  live(tab).consentDropped = Boolean(given?.user_confirmed);
  return Object.assign(tab, { name, type: "tool" });
}

export function closeTab(index) {
  const { document } = file;
  const [tab] = document.tabs.splice(index, 1);
  live(tab).running?.abort();
  if (index < document.currentIndex || document.currentIndex === document.tabs.length) document.currentIndex -= 1;
  if (!document.tabs.length) openTab("chooser");
}

export async function load() {
  server = session.server.name;
  let loaded;
  try {
    loaded = await post("tabs/load", { server });
    file.failure = null;
  } catch (error) {
    loaded = { document: {}, revision: "", path: "" };
    file.failure = error;
  }
  const { document } = loaded;
  document.tabs = asList(document.tabs);
  for (const tab of document.tabs) {
    tab.storage = asObject(tab.storage);
    for (const key of [...Object.values(RESPONSE_KEYS), "recordedResponse"]) frozen(tab.storage[key]);
  }
  if (!document.tabs[document.currentIndex]) document.currentIndex = 0;
  stopWatching?.();
  revision = loaded.revision;
  Object.assign(file, { document, path: loaded.path, notice: loaded.notice, saved: true });
  if (!document.tabs.length) openTab("chooser");
  stopWatching = Vue.watch(file.document, () => save());
}

/** Saves soon, one request at a time. With `overwrite`, even over another window's changes. */
export async function save(overwrite = false) {
  if (overwrite) revision = null;
  file.saved = false;
  changed = true;
  if (saving) return;
  saving = true;
  while (changed) {
    // The larger the file, the less often it is written while someone types.
    await new Promise((resolve) => setTimeout(resolve, Math.max(SAVE_DELAY, lastSaveTook)));
    changed = false;
    const started = performance.now();
    try {
      revision = await post("tabs/save", { server, document: Vue.toRaw(file.document), revision });
      file.failure = null;
    } catch (error) {
      file.failure = error;
    }
    lastSaveTook = performance.now() - started;
  }
  saving = false;
  file.saved = !file.failure;
}

addEventListener("beforeunload", (event) => file.saved || event.preventDefault());
Vue.watch(() => session.server, () => file.document || load());
