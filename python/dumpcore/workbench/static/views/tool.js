import { bodyOf, recent, runTool } from "../core/calls.js";
import { asList, asObject } from "../core/json.js";
import { findTool, isDumpcore, session } from "../core/session.js";
import { live } from "../core/tabs.js";
import { SchemaForm } from "../form/form.js";
import { ItemList, Outcome, switchItem } from "./parts.js";

const ANY_ARGUMENTS = { type: "object" };

export const ToolView = {
  components: { ItemList, Outcome, SchemaForm },
  props: ["tab"],
  data: () => ({ edition: 0 }),
  setup: () => ({ session }),
  computed: {
    state: (self) => live(self.tab),
    name: (self) => self.tab.storage.currentToolName,
    tool: (self) => findTool(self.name),
    schema: ({ tool }) => (tool ? { properties: {}, ...tool.inputSchema } : ANY_ARGUMENTS),
    harmless: ({ tool }) => tool?.annotations?.readOnlyHint || tool?.annotations?.destructiveHint === false,
    values: (self) => asObject(self.tab.storage.formData),
  },
  watch: {
    "session.catalog.tools": {
      immediate: true,
      handler([first]) { if (first && !this.name) this.select(first); },
    },
  },
  methods: {
    runTool,
    select(tool) {
      const { storage } = this.tab;
      const dumpId = bodyOf(storage.lastToolCallResponse)?.dump_id ?? recent.dumpId;
      switchItem(this.tab, "tool", this.name, tool.name);
      storage.currentToolName = tool.name;
      if (isDumpcore() && dumpId && asList(tool.inputSchema.required).includes("dump_id")) {
        storage.formData = { ...storage.formData, dump_id: dumpId };
      }
    },
    reset() {
      this.tab.storage.formData = {};
      this.edition += 1;
    },
  },
  template: `
    <div class="panes">
      <ItemList noun="tools" :items="session.catalog.tools" :current="tool" @select="select" />
      <SchemaForm v-if="name && session.listed" :key="name + edition" :schema :model-value="values" :enter-submits="harmless"
                  @update:model-value="tab.storage.formData = $event" @submit="state.running || runTool(tab)">
        <template #before>
          <h2>
            {{ name }}
            <span v-if="tool?.annotations?.readOnlyHint" class="badge good">read-only</span>
            <span v-else-if="tool?.annotations?.destructiveHint" class="badge warn">destructive</span>
          </h2>
          <p v-if="!tool" class="notice warn">The server lists no tool of this name.</p>
          <p v-if="state.consentDropped" class="notice warn">user_confirmed was left out. Set it only if you agree.</p>
          <p v-if="tool?.description" class="about">{{ tool.description }}</p>
        </template>
        <template #default="{ blocked, doubtful }">
          <button class="primary" title="Ctrl+Enter" :disabled="blocked || !!state.running">Run</button>
          <button type="button" @click="reset">Reset</button>
          <span v-if="doubtful" class="problem">Breaks the schema</span>
        </template>
      </SchemaForm>
      <div v-else class="form"></div>
      <Outcome :tab kind="tool" />
    </div>`,
};
