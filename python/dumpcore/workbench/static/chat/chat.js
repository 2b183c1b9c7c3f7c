import { asList, isObject, pretty } from "../core/json.js";
import { session } from "../core/session.js";
import { live, openTool } from "../core/tabs.js";
import { Progress, Result } from "../result/result.js";
import { LongText } from "../result/text.js";
import { answerTo, argumentsOf, contentOf, converse, prepare, toolOf } from "./conversation.js";
import { ChatSettings } from "./settings.js";

const RAN = ["success", "tool call failed"];

const ToolCall = {
  components: { LongText, Result },
  props: { toolCall: Object, answer: Object, confirming: Object },
  data: () => ({ open: false }),
  computed: {
    name: (self) => toolOf(self.toolCall),
    args: (self) => argumentsOf(self.toolCall),
    written: (self) => self.toolCall.function?.arguments,
    state: ({ answer }) => answer && (answer.extraInfo?.state ?? "success"),
    response: ({ answer, state }) => answer && { content: asList(answer.content), isError: state !== "success" },
  },
  methods: {
    isObject,
    pretty,
    debug() { openTool(this.name, this.args, RAN.includes(this.state) ? this.response : undefined); },
  },
  template: `
    <div class="tool-call" role="group" :aria-label="'Call of ' + name">
      <div class="tool-call-head">
        <button class="tree-toggle" :aria-expanded="open" @click="open = !open">
          <strong>{{ name }}</strong> <span class="muted">{{ written }}</span>
        </button>
        <span v-if="state" class="badge" :class="state === 'success' ? 'good' : 'bad'">{{ state }}</span>
        <button title="Open a tool tab with these arguments" @click="debug">Debug</button>
      </div>
      <div v-if="open || confirming" class="tool-call-part"><LongText :text="isObject(args) ? pretty(args) : written" /></div>
      <div v-if="confirming" class="tool-call-part actions" role="alert">
        <span>This tool is not read-only. Run it with these arguments?</span>
        <span class="spacer"></span>
        <button class="primary" @click="confirming.resolve(true)">Allow</button>
        <button @click="confirming.resolve(false)">Deny</button>
      </div>
      <Result v-if="open && response" :response :tool="name" />
    </div>`,
};

export const ChatView = {
  components: { ChatSettings, Progress, ToolCall },
  props: ["tab"],
  data: () => ({ following: true }),
  setup(props) {
    if (!live(props.tab).running) prepare(props.tab.storage);
    return { session, answerTo, asList, contentOf, converse };
  },
  computed: {
    state: (self) => live(self.tab),
    storage: (self) => self.tab.storage,
    ready: (self) => Boolean(session.endpoint.url) && !self.state.running,
  },
  mounted() { this.follow(); },
  updated() { this.follow(); },
  methods: {
    follow() { if (this.following) this.$refs.scroller.scrollTop = this.$refs.scroller.scrollHeight; },
    onScroll({ target }) { this.following = target.scrollHeight - target.scrollTop - target.clientHeight < 40; },
    confirming(toolCall) { return this.state.confirming?.toolCall === toolCall ? this.state.confirming : null; },
    usage({ extraInfo }) {
      const usage = extraInfo?.usage;
      const cached = usage?.prompt_tokens_details?.cached_tokens;
      return usage && `${usage.prompt_tokens} tokens in${cached ? ` (${cached} cached)` : ""}, ${usage.completion_tokens} out`;
    },
    send() {
      const text = this.storage.draft?.trim();
      if (!text || !this.ready) return;
      if (!this.storage.messages.length) this.tab.name = text.slice(0, 40);
      this.storage.draft = "";
      this.following = true;
      converse(this.tab, text);
    },
  },
  template: `
    <div class="chat">
      <div class="conversation">
        <div ref="scroller" class="turns" role="log" aria-label="Conversation" @scroll="onScroll">
          <p v-if="!session.endpoint.url" class="notice">
            To chat, give the address of an OpenAI-compatible endpoint. The other tabs work without one.
          </p>
          <p v-else-if="!storage.messages.length" class="empty">
            What you write, and what the tools answer, goes to {{ session.endpoint.url }}.
          </p>
          <template v-for="(message, index) in storage.messages">
            <div v-if="message.role !== 'tool'" class="turn" :class="message.role === 'user' ? 'user' : 'assistant'">
              <p v-if="contentOf(message)" class="said">{{ contentOf(message) }}</p>
              <ToolCall v-for="toolCall in asList(message.tool_calls)" :tool-call
                        :answer="answerTo(storage.messages, index, toolCall)" :confirming="confirming(toolCall)" />
              <p v-if="message.extraInfo?.reason" class="notice bad">
                {{ message.extraInfo.reason }}
                <button v-if="ready && index === storage.messages.length - 1" @click="converse(tab)">Go on</button>
              </p>
              <p v-if="usage(message)" class="stats">{{ usage(message) }}</p>
            </div>
          </template>
        </div>
        <Progress v-if="state.running" :state />
        <form class="composer" @submit.prevent="send">
          <textarea v-model="storage.draft" rows="2" aria-label="Message" placeholder="Ask something"
                    @keydown.enter.exact.prevent="$event.isComposing || send()"></textarea>
          <button class="primary" :disabled="!ready">Send</button>
        </form>
      </div>
      <ChatSettings :settings="storage.settings" />
    </div>`,
};
