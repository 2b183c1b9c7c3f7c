// The resource and prompt tabs. Their arguments are plain text, which the server may complete.

import { post } from "../core/api.js";
import { run } from "../core/calls.js";
import { asList, asObject, own, withKey } from "../core/json.js";
import { session } from "../core/session.js";
import { kindOf, live } from "../core/tabs.js";
import { ItemList, Outcome, switchItem } from "./parts.js";

const typeOfResource = (item) => (item.uriTemplate ? "template" : "resource");

const KINDS = {
  prompt: {
    noun: "prompts",
    verb: "Get",
    nameKey: "currentPromptName",
    items: (catalog) => catalog.prompts,
    target: (item) => ({ kind: "prompt", name: item.name }),
  },
  resource: {
    noun: "resources",
    verb: "Read",
    nameKey: "currentResourceName",
    items: (catalog) => [...catalog.resources, ...catalog.resourceTemplates],
    target: (item) => ({ kind: typeOfResource(item), name: item.uriTemplate ?? item.uri }),
  },
};

export const ReadingView = {
  components: { ItemList, Outcome },
  props: ["tab"],
  data: () => ({ completions: [] }),
  computed: {
    kind: (self) => kindOf(self.tab),
    rules: (self) => KINDS[self.kind],
    state: (self) => live(self.tab),
    items: (self) => self.rules.items(session.catalog),
    name: (self) => self.tab.storage[self.rules.nameKey],
    item() {
      // Resources may share a name.
      const named = this.items.filter((item) => item.name === this.name);
      return named.find((item) => (item.uriTemplate ?? item.uri) === this.tab.storage.currentUri) ?? named[0];
    },
    request() {
      const values = asList(this.item.arguments).map(({ name }) => [name, String(this.textFor(name))]);
      return { ...this.rules.target(this.item), arguments: Object.fromEntries(values.filter(([, text]) => text)) };
    },
  },
  watch: {
    items: { immediate: true, handler([first]) { if (first && !this.name) this.select(first); } },
  },
  methods: {
    select(item) {
      const { storage } = this.tab;
      switchItem(this.tab, this.kind, this.name, item.name);
      storage[this.rules.nameKey] = item.name;
      if (this.kind === "resource") {
        Object.assign(storage, { currentType: typeOfResource(item), currentUri: item.uriTemplate ?? item.uri });
        storage.templateActiveNames ??= [0];
      }
    },
    textFor(name) { return own(this.tab.storage.formData, name) ?? ""; },
    type(name, text) {
      this.tab.storage.formData = withKey(asObject(this.tab.storage.formData), name, text || undefined);
      this.complete(name);
    },
    async complete(argument) {
      if (this.completing) return;
      this.completing = true;
      this.completions = await post("complete", { ...this.request, argument }).catch(() => []);
      this.completing = false;
    },
    submit() { if (!this.state.running) run(this.tab, this.request); },
  },
  template: `
    <div class="panes">
      <ItemList :noun="rules.noun" :items :current="item" @select="select" />
      <form class="form" @submit.prevent="submit">
        <div class="form-fields">
          <h2>{{ name }}</h2>
          <template v-if="item">
            <p v-if="kind === 'resource'" class="code muted">{{ request.name }}</p>
            <p v-if="item.description" class="about">{{ item.description }}</p>
            <div v-for="each in item.arguments" class="field">
              <div class="field-head">
                <span class="field-name">{{ each.name }}</span>
                <span v-if="each.required" class="required" title="Required">*</span>
              </div>
              <p v-if="each.description" class="description">{{ each.description }}</p>
              <input list="completions" autocomplete="off" :aria-label="each.name" :value="textFor(each.name)"
                     @focus="complete(each.name)" @input="type(each.name, $event.target.value)">
            </div>
            <datalist id="completions"><option v-for="value in completions" :value /></datalist>
          </template>
          <p v-else-if="name && items.length" class="notice warn">The server does not list this one.</p>
        </div>
        <div class="actions"><button class="primary" :disabled="!item || !!state.running">{{ rules.verb }}</button></div>
      </form>
      <Outcome :tab :kind />
    </div>`,
};
