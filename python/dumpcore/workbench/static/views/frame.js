// What surrounds the tabs: the banners, the log and the server's questions.

import { post } from "../core/api.js";
import { moment } from "../core/format.js";
import { asObject } from "../core/json.js";
import { reconnect, session } from "../core/session.js";
import { file, load, save } from "../core/tabs.js";
import { SchemaForm } from "../form/form.js";

export const Banners = {
  setup: () => ({ session, file, reconnect, load, save }),
  computed: {
    lastWords: () => session.log.filter((line) => line.source === "stderr").slice(-4).map((line) => line.text).join("\n"),
  },
  template: `
    <div v-if="session.problem" class="banner" :class="session.status === 'stopped' ? 'bad' : 'warn'" role="alert">
      <div>
        {{ session.problem }}
        <pre v-if="session.status === 'stopped' && lastWords" class="code">{{ lastWords }}</pre>
      </div>
      <button v-if="session.status !== 'gone'" @click="reconnect">Reconnect</button>
    </div>
    <div v-for="problem in session.catalog.problems" class="banner warn" role="alert">{{ problem }}</div>
    <div v-if="file.notice" class="banner warn" role="alert">
      <div>{{ file.notice }}</div>
      <button @click="file.notice = null">Dismiss</button>
    </div>
    <div v-if="file.failure && session.status !== 'gone'" class="banner bad" role="alert">
      <div>These tabs are not saved. {{ file.failure.message }}</div>
      <template v-if="file.failure.code === 'tabs_changed'">
        <button @click="load">Load theirs</button>
        <button @click="save(true)">Keep mine</button>
      </template>
      <button v-else @click="save()">Try again</button>
    </div>`,
};

export const LogPanel = {
  data: () => ({ filter: "", opened: null }),
  setup: () => ({ session, moment }),
  computed: {
    lines: ({ filter }) => session.log.filter((line) => `${line.source} ${line.text}`.includes(filter)).reverse(),
  },
  template: `
    <section class="log" aria-label="Log">
      <div class="list-head">
        <input type="search" v-model="filter" placeholder="Filter: stderr, junk, any text" aria-label="Filter the log">
        <button class="quiet" @click="session.log = []">Clear</button>
      </div>
      <div class="log-lines">
        <div v-for="line in lines" :key="line.id" class="log-line" :class="line.source" @click="opened = line.id">
          <span class="muted">{{ moment(line.time) }}</span><span class="source">{{ line.source }}</span>
          <span :class="{ clip: line.id !== opened }">{{ line.text }}</span>
        </div>
      </div>
    </section>`,
};

export const Question = {
  components: { SchemaForm },
  props: ["question"],
  data({ question }) {
    const properties = Object.entries(asObject(question.requestedSchema?.properties));
    const defaults = properties.filter(([, each]) => each.default != null).map(([key, each]) => [key, each.default]);
    return { content: Object.fromEntries(defaults) };
  },
  mounted() { this.$el.showModal(); },
  methods: {
    answer(action) {
      post("answer", { id: this.question.id, answer: { action, content: action === "accept" ? this.content : null } });
    },
  },
  template: `
    <dialog aria-label="The server asks" @cancel="answer('cancel')">
      <SchemaForm :schema="question.requestedSchema" v-model="content" @submit="answer('accept')">
        <template #before><h2 tabindex="-1" autofocus>The server asks</h2><p class="said">{{ question.message }}</p></template>
        <template #default="{ blocked }">
          <button class="primary" :disabled="blocked">Accept</button>
          <button type="button" @click="answer('decline')">Decline</button>
        </template>
      </SchemaForm>
    </dialog>`,
};
