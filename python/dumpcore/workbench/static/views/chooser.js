import { isDumpcore, session } from "../core/session.js";
import { KINDS, setKind } from "../core/tabs.js";

export const ChooserView = {
  props: ["tab"],
  setup: () => ({ session, setKind, KINDS }),
  computed: {
    choices() {
      const { tools, prompts, resources, resourceTemplates } = session.catalog;
      return [
        { kind: "tool", count: tools.length, about: "Fill in a form and call a tool." },
        { kind: "resource", count: resources.length + resourceTemplates.length, about: "Read a resource." },
        { kind: "prompt", count: prompts.length, about: "See what a prompt says." },
        { kind: "chat", about: "Let a model use the tools." },
        ...(isDumpcore() ? [{ kind: "journal", about: "Replay an agent's calls." }] : []),
      ];
    },
  },
  template: `
    <div class="chooser">
      <h1>{{ session.server.name || "MCP server" }} <span class="muted">{{ session.server.version }}</span></h1>
      <p class="about">{{ session.server.instructions }}</p>
      <div class="choices">
        <button v-for="each in choices" :class="'kind-' + each.kind" :aria-label="KINDS[each.kind].name"
                @click="setKind(tab, each.kind)">
          <strong>{{ KINDS[each.kind].name }} <span v-if="session.listed" class="muted">{{ each.count }}</span></strong>
          <span class="muted">{{ each.about }}</span>
        </button>
      </div>
    </div>`,
};
