import { post } from "../core/api.js";
import { isReadOnly, session } from "../core/session.js";
import { enable, isEnabled } from "./conversation.js";

export const ChatSettings = {
  props: ["settings"],
  data: () => ({ url: session.endpoint.url, model: session.endpoint.model, key: "", failure: null }),
  setup: () => ({ session, enable, isEnabled, isReadOnly }),
  computed: {
    changed: ({ url, model, key }) => url !== session.endpoint.url || model !== session.endpoint.model || key !== "",
  },
  methods: {
    async connect() {
      try {
        session.endpoint = await post("chat/configure", { url: this.url, model: this.model, key: this.key });
        Object.assign(this, { url: session.endpoint.url, model: session.endpoint.model, key: "", failure: null });
      } catch (error) {
        this.failure = error.message;
      }
    },
    enableAll(enabled) { for (const tool of session.catalog.tools) enable(this.settings, tool, enabled); },
  },
  template: `
    <aside class="chat-settings">
      <form @submit.prevent="connect">
        <h3>Endpoint</h3>
        <label>Address <input v-model="url" placeholder="http://localhost:11434/v1"></label>
        <label>Model <input v-model="model"></label>
        <label>Key
          <input v-model="key" type="password" autocomplete="off"
                 :placeholder="session.endpoint.hasKey ? 'set, and held in memory only' : 'never saved'">
        </label>
        <button :class="{ primary: changed }" :disabled="!changed">Use endpoint</button>
        <p v-if="failure" class="problem bad">{{ failure }}</p>
      </form>
      <h3>This chat</h3>
      <label>System prompt <textarea v-model="settings.systemPrompt" rows="2"></textarea></label>
      <div class="pair">
        <label>Temperature <input v-model.number="settings.temperature" type="number" min="0" step="0.1"></label>
        <label>Messages sent <input v-model.number="settings.contextLength" type="number" min="1"></label>
      </div>
      <h3>
        Tools <span class="spacer"></span>
        <button class="quiet" @click="enableAll(true)">All</button>
        <button class="quiet" @click="enableAll(false)">None</button>
      </h3>
      <label v-for="tool in session.catalog.tools" class="check" :title="tool.description">
        <input type="checkbox" :aria-label="tool.name" :checked="isEnabled(settings, tool.name)"
               @change="enable(settings, tool, $event.target.checked)">
        <span class="clip">{{ tool.name }}</span>
        <span v-if="!isReadOnly(tool.name)" class="badge warn">asks</span>
      </label>
    </aside>`,
};
