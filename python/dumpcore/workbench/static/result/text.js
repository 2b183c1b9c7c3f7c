// Long text and long lists, shown a part at a time so that a huge answer cannot freeze the page.

import { typeOf } from "../core/json.js";

const CHARACTERS = 100_000;
const CHILDREN = 100;
const OPEN_DEPTH = 2;
// A branch of up to this many characters opens whole.
const SMALL = 2500;

export const LongText = {
  props: ["text"],
  data: () => ({ limit: CHARACTERS }),
  template: `
    <pre class="code">{{ String(text).slice(0, limit) }}</pre>
    <button v-if="text?.length > limit" @click="limit *= 4">Show more of {{ text.length }} characters</button>`,
};

export const JsonTree = {
  name: "JsonTree",
  components: { LongText },
  props: { value: null, name: null, depth: { default: 0 }, small: Boolean },
  data: (self) => ({ open: self.depth < OPEN_DEPTH || self.small, limit: CHILDREN }),
  computed: {
    type: (self) => typeOf(self.value),
    entries: (self) => (self.type === "object" || self.type === "array" ? Object.entries(self.value) : []),
    isBlock: (self) => self.type === "string" && (self.value.includes("\n") || self.value.length > 2000),
    isSmall: (self) => JSON.stringify(self.value).length <= SMALL,
    preview: (self) => JSON.stringify(self.value).slice(0, 300),
  },
  template: `
    <div v-if="!entries.length" class="tree-row">
      <span v-if="name !== undefined" class="key">{{ name }}: </span>
      <LongText v-if="isBlock" :text="value" />
      <span v-else :class="'json-' + type">{{ type === "string" ? '"' + value + '"' : JSON.stringify(value) }}</span>
    </div>
    <div v-else :class="depth ? 'tree-branch' : 'tree'">
      <button v-if="depth" class="tree-toggle" :aria-expanded="open" @click="open = !open">
        <span class="key">{{ name }}</span>
        <span class="muted">{{ " " }}{{ open ? (type === "array" ? "[" + entries.length + "]" : "") : preview }}</span>
      </button>
      <div v-if="open" class="tree-children">
        <JsonTree v-for="[key, inner] in entries.slice(0, limit)" :key :name="key" :value="inner" :depth="depth + 1"
                  :small="small || isSmall" />
        <button v-if="entries.length > limit" @click="limit *= 4">Show more of {{ entries.length }}</button>
      </div>
    </div>`,
};

export const CopyButton = {
  props: { text: Function },
  data: () => ({ copied: false }),
  methods: {
    async copy() {
      await navigator.clipboard.writeText(this.text());
      this.copied = true;
      setTimeout(() => (this.copied = false), 1200);
    },
  },
  template: `<button class="quiet" @click="copy">{{ copied ? "Copied" : "Copy" }}</button>`,
};
