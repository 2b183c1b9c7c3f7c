// An answer, in each of the views that apply to it.

import { bodyOf, failed } from "../core/calls.js";
import { count, duration, size } from "../core/format.js";
import { pretty } from "../core/json.js";
import { session } from "../core/session.js";
import { pictureFor } from "../pictures/index.js";
import { compare, Comparison } from "./compare.js";
import { Content } from "./content.js";
import { CopyButton, LongText } from "./text.js";

export const Result = {
  components: { Comparison, Content, CopyButton, LongText },
  props: { response: null, tool: String, stats: Object, messages: Array, recorded: null },
  data: () => ({ chosen: null, edition: 0, broken: false }),
  setup: () => ({ session }),
  computed: {
    failed: (self) => failed(self.response),
    body: (self) => bodyOf(self.response),
    picture: (self) => !self.failed && !self.broken && self.body && pictureFor(self.tool, self.body),
    differences: (self) => self.recorded != null && compare(self.recorded, self.response),
    views() {
      const { picture, differences, messages } = this;
      const all = { Compare: differences, Picture: picture, Result: true, JSON: true, Messages: messages?.length };
      return Object.keys(all).filter((name) => all[name]);
    },
    view: (self) => (self.views.includes(self.chosen) ? self.chosen : self.views[0]),
  },
  watch: {
    response() { Object.assign(this, { edition: this.edition + 1, broken: false }); },
  },
  // A saved answer may be from another version, or from another server of the same name.
  errorCaptured() { this.broken = true; },
  methods: { count, duration, size, pretty },
  template: `
    <section class="result" aria-label="Result">
      <header class="result-head">
        <div class="segments">
          <button v-for="name in views" :aria-pressed="name === view" @click="chosen = name">{{ name }}</button>
        </div>
        <span class="spacer"></span>
        <span v-if="differences?.length" class="badge warn">{{ count(differences.length, "difference") }}</span>
        <span class="badge" :class="failed ? 'bad' : 'good'">{{ failed ? "error" : "ok" }}</span>
        <span v-if="stats?.milliseconds" class="stats">
          {{ duration(stats.milliseconds) }}<template v-if="stats.bytes"> · {{ size(stats.bytes) }}</template>
        </span>
        <slot />
        <CopyButton :text="() => pretty(view === 'Messages' ? messages.map((each) => each.message) : response)" />
      </header>
      <div class="result-body" :key="edition">
        <Comparison v-if="view === 'Compare'" :differences />
        <component v-else-if="view === 'Picture'" :is="picture" :key="session.epoch" :body />
        <template v-else-if="view === 'Result'">
          <p v-if="failed && body?.error?.message" class="notice bad">{{ body.error.message }}</p>
          <Content :response />
        </template>
        <LongText v-else-if="view === 'JSON'" :text="pretty(response)" />
        <div v-else v-for="each in messages" class="block">
          <p class="caption">{{ each.source === "sent" ? "→ sent" : "← received" }}</p>
          <LongText :text="pretty(each.message)" />
        </div>
      </div>
    </section>`,
};

export const Progress = {
  props: ["state"],
  setup() {
    const now = Vue.ref(performance.now());
    const timer = setInterval(() => (now.value = performance.now()), 100);
    Vue.onUnmounted(() => clearInterval(timer));
    return { now };
  },
  template: `
    <div class="running" role="status">
      <progress v-if="state.progress?.total" :value="state.progress.progress" :max="state.progress.total"></progress>
      <span class="clip">{{ state.confirming ? "Waiting for you" : state.progress?.message ?? "Running…" }}</span>
      <span class="spacer"></span>
      <span class="stats">{{ (Math.max(0, now - state.started) / 1000).toFixed(1) }} s</span>
      <button @click="state.running.abort()">Cancel</button>
    </div>`,
};
