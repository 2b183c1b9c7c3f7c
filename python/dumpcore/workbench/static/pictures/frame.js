// One frame's source and variables.

import { ask, askAll, useAnswer } from "./asking.js";

const CONTEXT_LINES = 6;
const ABSENCES = { optimized_out: "optimised out", not_in_dump: "not in the dump" };

export const Source = {
  props: ["source"],
  template: `
    <div class="card source" role="figure" aria-label="Source">
      <h3 class="card-head">
        <span class="path clip" :title="source.file"><bdi>{{ source.file }}</bdi></span>
        <span v-if="source.checksum === 'changed'" class="badge warn">changed since the build</span>
      </h3>
      <div class="source-lines">
        <div v-for="each in source.lines" :aria-current="each.line === source.focus_line">
          <span class="number">{{ each.line }}</span>{{ each.text }}
        </div>
      </div>
    </div>`,
};

const Variable = {
  name: "Variable",
  props: { variable: Object, depth: { default: 0 } },
  data: () => ({ open: false, ABSENCES }),
  template: `
    <div class="variable" role="row">
      <span :style="{ paddingLeft: depth * 14 + 'px' }">
        <button v-if="variable.children" class="tree-toggle key" :aria-expanded="open" @click="open = !open">{{ variable.name }}</button>
        <span v-else class="tree-row key">{{ variable.name }}</span>
      </span>
      <span v-if="variable.state === 'available'">{{ variable.value ?? "{…}" }}</span>
      <em v-else class="muted">{{ ABSENCES[variable.state] }}</em>
      <span class="muted">{{ variable.type }}</span>
    </div>
    <template v-if="open"><Variable v-for="child in variable.children" :variable="child" :depth="depth + 1" /></template>`,
};

export const FrameDetail = {
  components: { Source, Variable },
  props: ["where"],
  setup(props) {
    const lines = { context_before: CONTEXT_LINES, context_after: CONTEXT_LINES };
    const where = () => props.where;
    return {
      source: useAnswer(where, (place, signal) => ask("get_source_context", { ...place, ...lines }, signal)),
      locals: useAnswer(where, (place, signal) => askAll("get_frame_variables", place, "variables", signal)),
    };
  },
  template: `
    <div class="frame-detail">
      <Source v-if="source.value" :source="source.value" />
      <div v-else class="card">
        <h3 class="card-head">Source</h3>
        <p class="card-note">{{ source.error ?? "Reading…" }}</p>
      </div>
      <div class="card" role="table" aria-label="Variables">
        <h3 class="card-head">Variables</h3>
        <Variable v-for="variable in locals.value?.variables" :variable />
        <p v-if="!locals.value?.variables?.length" class="card-note">
          {{ locals.error ?? (locals.value ? locals.value.note ?? "This frame has none." : "Reading…") }}
        </p>
      </div>
    </div>`,
};
