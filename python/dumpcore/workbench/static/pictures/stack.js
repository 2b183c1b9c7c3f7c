// A thread's stack, beside the frame that is chosen in it.

import { fileName } from "../core/format.js";
import { ask, useAnswer } from "./asking.js";
import { FrameDetail } from "./frame.js";

const FRAMES_A_PAGE = 100;
const WALK_ENDS = {
  no_caller_found: "No caller was found beyond this.",
  stack_not_in_dump: "The rest of the stack is not in the dump.",
  no_context: "The dump has no registers for this thread.",
  unsupported_cpu: "Stacks of this processor cannot be walked.",
  frame_limit: "The stack is deeper than the walk goes.",
};

const named = (frame) => frame.function && frame.function !== "unknown";
export const frameName = (frame) =>
  named(frame) ? frame.function : frame.module_offset ? `${frame.module}+${frame.module_offset}` : frame.address;

export const Stack = {
  components: { FrameDetail },
  // `given` is an answer that holds frames already, and `start` the index of the one to look at first.
  props: { dumpId: String, threadId: Number, given: Object, start: Number },
  setup(props) {
    const thread = { dump_id: props.dumpId, thread_id: props.threadId };
    const offset = Vue.ref(props.given ? null : 0);
    const stack = Vue.shallowRef(props.given ?? { stack_frames: [] });
    const paging = useAnswer(offset, async (offset, signal) => {
      if (offset === null) return;
      const page = await ask("get_stack_trace", { ...thread, offset, max_frames: FRAMES_A_PAGE }, signal);
      stack.value = { ...page, stack_frames: [...stack.value.stack_frames, ...page.stack_frames] };
    });
    const chosen = Vue.ref(props.start);
    const index = Vue.computed(() => {
      const frames = stack.value.stack_frames;
      return chosen.value ?? (frames.find((frame) => frame.file) ?? frames[0])?.index;
    });
    const where = Vue.computed(() => ({ ...thread, frame_index: index.value }));
    const foldBefore = (frame) => stack.value.folds?.find((fold) => fold.before_index === frame.index);
    return { stack, offset, paging, chosen, index, where, foldBefore, named, frameName, fileName, WALK_ENDS };
  },
  template: `
    <div class="explorer" :class="{ sourceless: !stack.stack_frames.some((frame) => frame.file) }">
      <div class="card stack" role="group" aria-label="Stack">
        <h3 class="card-head">Stack of thread {{ threadId }}</h3>
        <div class="frames" @keydown.down.prevent="$event.target.nextElementSibling?.focus()"
             @keydown.up.prevent="$event.target.previousElementSibling?.focus()">
          <button v-for="frame in stack.stack_frames" class="item frame" :class="{ nameless: !named(frame) }"
                  :aria-current="frame.index === index" :title="frameName(frame) + ' at ' + frame.address + ', found by ' + frame.trust"
                  @click="chosen = frame.index">
            <span v-if="foldBefore(frame)" class="fold muted">{{ foldBefore(frame).omitted }} frames of recursion left out</span>
            <span class="number">{{ frame.index }}</span>
            <span class="item-name">{{ frameName(frame) }}</span>
            <span v-if="frame.trust === 'scan'" class="badge warn">guess</span>
            <span v-else-if="frame.inlined" class="badge">inlined</span>
            <span v-if="named(frame)" class="place muted clip">{{ frame.file ? fileName(frame.file) + ":" + frame.line : frame.module }}</span>
          </button>
        </div>
        <p v-if="paging.error" class="card-note">{{ paging.error }}</p>
        <p v-else-if="stack.next_offset != null" class="card-note"><button @click="offset = stack.next_offset">More frames</button></p>
        <p v-else-if="WALK_ENDS[stack.walk_end]" class="card-note">{{ WALK_ENDS[stack.walk_end] }}</p>
      </div>
      <FrameDetail v-if="index !== undefined" :where />
    </div>`,
};

export const StackPicture = {
  components: { Stack },
  props: ["body"],
  template: `<Stack :dump-id="body.dump_id" :thread-id="body.thread_id" :given="body" />`,
};
