// Why a dump was written, above the stack that shows it.

import { runTool } from "../core/calls.js";
import { count } from "../core/format.js";
import { openTool } from "../core/tabs.js";
import { Prose } from "./prose.js";
import { Stack } from "./stack.js";

const TONES = { proven: "good", likely: "", possible: "warn" };

export const VerdictPicture = {
  components: { Prose, Stack },
  props: ["body"],
  data: () => ({ TONES }),
  computed: {
    blamed({ body: { findings: [verdict], crashing_thread, source_location } }) {
      if (verdict?.frame_index !== undefined) return verdict;
      return { thread_id: source_location.thread_id ?? crashing_thread, frame_index: source_location.frame_index };
    },
    // A deadlock's verdict blames another thread than the one whose stack is in the answer.
    stack({ blamed, body: { crashing_thread, stack_frames, omitted } }) {
      if (blamed.thread_id !== crashing_thread) return undefined;
      return { stack_frames, next_offset: omitted?.stack_frames ? stack_frames.length : null };
    },
    // Warnings of one word are codes for programs, and repeat what the picture shows.
    warnings: ({ body }) => body.warnings.filter((warning) => warning.includes(" ")),
  },
  methods: {
    count,
    follow(tool) { runTool(openTool(tool, { dump_id: this.body.dump_id })); },
  },
  template: `
    <div class="verdict">
      <h2><Prose :text="body.verdict" /></h2>
      <p class="facts">
        <span class="badge bad">{{ body.kind.replaceAll("_", " ") }}</span>
        <span v-if="body.findings[0]" class="badge" :class="TONES[body.findings[0].confidence]">{{ body.findings[0].confidence }}</span>
        <span v-if="body.symbol_quality !== 'good'" class="badge warn">symbols: {{ body.symbol_quality }}</span>
        <span class="code muted">{{ body.signature }}</span>
        <span class="spacer"></span>
        <button @click="follow('get_thread_list')">{{ count(body.thread_count, "thread") }}</button>
        <button v-if="body.kind === 'hang' || body.kind === 'snapshot'" @click="follow('get_wait_chains')">Wait chains</button>
      </p>
      <template v-for="(finding, index) in body.findings">
        <p v-if="index"><Prose :text="finding.summary" /> <span class="badge" :class="TONES[finding.confidence]">{{ finding.confidence }}</span></p>
        <ul><li v-for="line in finding.evidence"><Prose :text="line" /></li></ul>
      </template>
    </div>
    <p v-for="problem in body.earlier_problems" class="notice">
      {{ problem.match === "same" ? "Seen before" : "Like an earlier problem" }} ({{ problem.status }}): {{ problem.content }} {{ problem.note }}
    </p>
    <Stack :dump-id="body.dump_id" :thread-id="blamed.thread_id" :given="stack" :start="blamed.frame_index" />
    <p v-for="warning in warnings" class="notice warn">{{ warning }}</p>
    <details v-if="body.wanted_files?.length" class="muted" :open="body.symbol_quality !== 'good'">
      <summary>Files that would name more frames</summary>
      <p v-for="file in body.wanted_files"><code>{{ file.file }}</code>: {{ file.advice }}</p>
    </details>`,
};
