// A dump's threads, one row for each distinct stack.

import { askAll, useAnswer } from "./asking.js";
import { frameName, Stack } from "./stack.js";

/** The thread that matters first, then the rarest stacks: a crowd of idle workers says the least. */
function grouped(threads) {
  const groups = [...Map.groupBy(threads, (thread) => thread.same_stack_as ?? thread.thread_id).values()];
  return groups.sort((a, b) => b[0].is_faulting - a[0].is_faulting || a.length - b.length);
}

export const ThreadsPicture = {
  components: { Stack },
  props: ["body"],
  setup({ body }) {
    const { dump_id } = body;
    const first = body.threads[0]?.thread_id === 0 ? body : undefined;
    const all = useAnswer(() => dump_id, (_, signal) => askAll("get_thread_list", { dump_id }, "threads", signal, first));
    const groups = Vue.computed(() => grouped(all.value.value?.threads ?? body.threads));
    const largest = Vue.computed(() => Math.max(...groups.value.map((group) => group.length)));
    const chosen = Vue.ref();
    const current = Vue.computed(() => chosen.value ?? groups.value[0]?.[0].thread_id);
    const names = (group) => [...new Set(group.map((thread) => thread.name ?? `#${thread.thread_id}`))].join(", ");
    const place = (thread) => thread.own_frame ?? (thread.top_frame ? frameName(thread.top_frame) : "no stack");
    return { all, groups, largest, chosen, current, names, place };
  },
  template: `
    <p v-if="all.error" class="notice warn">Only some of the threads are shown. {{ all.error }}</p>
    <div class="card" role="group" aria-label="Thread groups">
      <h3 class="card-head">Threads: {{ body.thread_count }} · distinct stacks: {{ groups.length }}</h3>
      <div class="groups">
        <button v-for="group in groups" class="item group" :class="{ bad: group[0].is_faulting }"
                :aria-current="group[0].thread_id === current" :title="names(group)" @click="chosen = group[0].thread_id">
          <span class="number">{{ group.length }}×</span>
          <span><span class="share" :style="{ width: (100 * group.length) / largest + '%' }"></span></span>
          <span class="item-name clip">{{ place(group[0]) }}</span>
          <span class="muted clip">{{ names(group) }}</span>
        </button>
      </div>
    </div>
    <Stack v-if="current !== undefined" :key="current" :dump-id="body.dump_id" :thread-id="current" />`,
};
