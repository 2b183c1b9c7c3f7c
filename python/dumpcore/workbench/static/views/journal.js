// The calls that agents made to `dumpcore serve --journal` in this workspace.

import { post } from "../core/api.js";
import { runTool } from "../core/calls.js";
import { duration, moment } from "../core/format.js";
import { pretty, same } from "../core/json.js";
import { isReadOnly } from "../core/session.js";
import { frozen, openTool } from "../core/tabs.js";
import { Result } from "../result/result.js";
import { LongText } from "../result/text.js";

const POLL_MILLISECONDS = 1500;

export const JournalView = {
  components: { LongText, Result },
  props: ["tab"],
  data: () => ({ calls: null, call: null, failure: null, filter: "" }),
  computed: {
    shown() {
      const filter = this.filter.toLowerCase();
      return this.calls?.filter((each) => `${each.tool} ${each.outcome} ${each.preview}`.toLowerCase().includes(filter));
    },
  },
  mounted() {
    this.timer = setInterval(this.refresh, POLL_MILLISECONDS);
    this.refresh();
  },
  unmounted() { clearInterval(this.timer); },
  methods: {
    duration,
    moment,
    pretty,
    isReadOnly,
    request(path, body) {
      return post(path, body).catch((error) => void (this.failure = error.message));
    },
    async refresh() {
      const calls = await this.request("journal/list");
      if (!calls) return;
      this.failure = null;
      if (!same(calls, this.calls)) this.calls = frozen(calls);
      const wanted = calls.find((each) => each.id === this.tab.storage.journal.id) ?? calls[0];
      if (!this.call && wanted) this.select(wanted);
    },
    async select({ id }) {
      this.tab.storage.journal = { id };
      const call = await this.request("journal/get", { id });
      if (id === this.tab.storage.journal.id) this.call = frozen(call);
    },
    async clear() {
      if (!confirm("Delete every call in the journal?")) return;
      await this.request("journal/clear");
      this.call = null;
      this.refresh();
    },
    debug() { return openTool(this.call.tool, this.call.arguments, this.call.result); },
    replay() { runTool(this.debug()); },
  },
  template: `
    <p v-if="failure" class="notice bad">{{ failure }}</p>
    <div v-if="calls && !calls.length" class="chooser">
      <h1>The journal is empty</h1>
      <p class="about">Have your agent start its server as <code>dumpcore serve --journal</code> in the folder
        where this workbench runs. Its calls then appear here as it makes them.</p>
    </div>
    <div v-else-if="calls" class="panes">
      <nav class="list" aria-label="calls">
        <div class="list-head">
          <input type="search" v-model="filter" :placeholder="'Filter ' + calls.length + ' calls'" aria-label="Filter">
          <button class="quiet" @click="clear">Clear</button>
        </div>
        <div class="list-items">
          <button v-for="each in shown" :key="each.id" class="item" :aria-current="each.id === call?.id" @click="select(each)">
            <span class="item-name clip">
              <span v-if="each.outcome !== 'ok'" class="badge bad">{{ each.outcome }}</span> {{ each.tool }}
            </span>
            <span class="muted clip">{{ moment(each.started) }} · {{ each.preview }}</span>
          </button>
        </div>
      </nav>
      <div v-if="call" class="form">
        <div class="form-fields">
          <h2>{{ call.tool }}</h2>
          <p class="about">{{ call.client ?? "A client" }} called this at {{ moment(call.started) }}.</p>
          <LongText v-if="call.arguments" :text="pretty(call.arguments)" />
          <p v-else class="notice warn">The arguments were too large to keep.</p>
          <p v-if="!isReadOnly(call.tool)" class="description">This tool may change things, so it runs only from its form.</p>
        </div>
        <div v-if="call.arguments" class="actions">
          <button v-if="isReadOnly(call.tool)" class="primary" @click="replay">Replay</button>
          <button @click="debug">Debug</button>
        </div>
      </div>
      <div v-if="call" class="outcome">
        <Result v-if="call.result" :response="call.result" :tool="call.tool" :stats="call" />
        <p v-else class="empty">
          {{ call.outcome === "cancelled" ? "Cancelled after " + duration(call.milliseconds) + "." : "The answer was too large to keep." }}
        </p>
      </div>
    </div>`,
};
