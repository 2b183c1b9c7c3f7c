// The page. Text from servers and dumps reaches it only through {{ }} and bound attributes, never as markup.

import { ChatView } from "./chat/chat.js";
import { fileName } from "./core/format.js";
import { follow, reconnect, session } from "./core/session.js";
import { closeTab, file, kindOf, KINDS, live, openTab } from "./core/tabs.js";
import { ChooserView } from "./views/chooser.js";
import { Banners, LogPanel, Question } from "./views/frame.js";
import { JournalView } from "./views/journal.js";
import { ReadingView } from "./views/reading.js";
import { ToolView } from "./views/tool.js";

const VIEWS = {
  chooser: ChooserView,
  tool: ToolView,
  resource: ReadingView,
  prompt: ReadingView,
  chat: ChatView,
  journal: JournalView,
};

Vue.createApp({
  components: { Banners, LogPanel, Question },
  data: () => ({ showLog: false }),
  setup: () => ({ session, file, VIEWS, KINDS, closeTab, fileName, kindOf, live, openTab, reconnect }),
  computed: {
    current: () => file.document?.tabs[file.document.currentIndex],
  },
  watch: {
    current: {
      flush: "post",
      handler: () => document.querySelector(".tab.current")?.scrollIntoView({ inline: "nearest" }),
    },
    "session.server": (server) => (document.title = `${server.name} · workbench`),
  },
  template: `
    <header class="bar">
      <span class="brand">workbench</span>
      <div v-if="current" class="tabs" role="tablist">
        <div v-for="(tab, index) in file.document.tabs" :key="live(tab).key" class="tab"
             :class="['kind-' + kindOf(tab), { current: tab === current, busy: live(tab).running }]"
             @auxclick.middle="closeTab(index)">
          <button role="tab" class="clip" :aria-selected="tab === current" :title="KINDS[kindOf(tab)].name"
                  @click="file.document.currentIndex = index">{{ tab.name || KINDS[kindOf(tab)].name }}</button>
          <button class="quiet" :aria-label="'Close tab ' + (index + 1)" @click="closeTab(index)">×</button>
        </div>
      </div>
      <button v-if="current" class="quiet plus" title="Add a tab" aria-label="Add a tab" @click="openTab('chooser')">+</button>
    </header>
    <Banners />
    <main>
      <component v-if="current" :is="VIEWS[kindOf(current)]" :key="live(current).key" :tab="current" />
      <p v-else-if="session.status === 'connecting'" class="empty">Starting the server…</p>
    </main>
    <LogPanel v-if="showLog" />
    <footer class="status">
      <span class="connection" :class="session.status">{{ session.status }}</span>
      <span v-if="session.server">{{ session.server.name }} {{ session.server.version }} · MCP {{ session.server.protocol }}</span>
      <button class="quiet" title="Restart the server, to pick up changes to it" @click="reconnect">Restart</button>
      <button class="quiet" :aria-pressed="showLog" @click="showLog = !showLog">Log</button>
      <span class="spacer"></span>
      <span v-if="file.path" class="saved" :title="file.path">{{ file.saved ? "saved" : "not saved yet" }} · {{ fileName(file.path) }}</span>
    </footer>
    <Question v-if="session.questions.length" :key="session.questions[0].id" :question="session.questions[0]" />`,
}).mount("#app");

follow();
