// What the tool, resource and prompt tabs share.

import { live, openTab, RESPONSE_KEYS } from "../core/tabs.js";
import { loadCatalog, session } from "../core/session.js";
import { textOf } from "../result/content.js";
import { Progress, Result } from "../result/result.js";

/** Shows another item in a tab. What was typed for each item, though not its answer, waits for its return. */
export function switchItem(tab, kind, from, to) {
  const { storage } = tab;
  const state = live(tab);
  state.drafts ??= new Map();
  state.drafts.set(from, storage.formData);
  state.running?.abort();
  Object.assign(state, { running: null, messages: [], consentDropped: false });
  for (const key of [RESPONSE_KEYS[kind], "lastCall", "recordedResponse"]) delete storage[key];
  storage.formData = state.drafts.get(to) ?? {};
  tab.name = to;
}

export const ItemList = {
  props: { items: Array, current: Object, noun: String },
  emits: ["select"],
  data: () => ({ filter: "" }),
  setup: () => ({ session, loadCatalog }),
  computed: {
    shown() {
      const filter = this.filter.toLowerCase();
      return this.items.filter((item) => `${item.name} ${item.description ?? ""}`.toLowerCase().includes(filter));
    },
  },
  mounted() {
    this.$el.querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  },
  template: `
    <nav class="list" :aria-label="noun">
      <div class="list-head">
        <input type="search" v-model="filter" :placeholder="'Filter ' + items.length + ' ' + noun" aria-label="Filter">
        <button class="quiet" title="Load the list again" aria-label="Refresh" @click="loadCatalog">↻</button>
      </div>
      <div class="list-items">
        <button v-for="item in shown" class="item" :aria-label="item.name" :aria-current="item === current"
                @click="item === current || $emit('select', item)">
          <span class="item-name clip">{{ item.name }}</span>
          <span class="muted clip">{{ item.uriTemplate ?? item.uri ?? item.description }}</span>
        </button>
        <p v-if="!shown.length" class="empty">{{ session.listed ? "No " + noun + "." : "Loading…" }}</p>
      </div>
    </nav>`,
};

export const Outcome = {
  components: { Progress, Result },
  props: { tab: Object, kind: String },
  computed: {
    state: (self) => live(self.tab),
    storage: (self) => self.tab.storage,
    response: (self) => self.storage[RESPONSE_KEYS[self.kind]],
    tool: (self) => (self.kind === "tool" ? self.storage.currentToolName : undefined),
  },
  methods: {
    toChat() { openTab("chat", { draft: textOf(this.response) }); },
  },
  template: `
    <div class="outcome" :class="{ stale: state.running }">
      <Progress v-if="state.running" :state />
      <Result v-if="response != null" :response :tool :stats="storage.lastCall" :messages="state.messages"
              :recorded="storage.recordedResponse">
        <button v-if="!tool" class="quiet" @click="toChat">Use in a chat</button>
      </Result>
      <template v-else-if="storage.recordedResponse != null">
        <p class="notice">This is the recorded answer. Run the call to compare.</p>
        <Result :response="storage.recordedResponse" :tool />
      </template>
      <p v-else-if="!state.running" class="empty">The answer will appear here.</p>
    </div>`,
};
