// A dump's threads, one row for each distinct stack.

import { count } from "../core/format.js";
import { askAll, useAnswer } from "./asking.js";
import { Groups } from "./groups.js";
import { frameName, Stack } from "./stack.js";

/** The thread that matters first, then the largest groups. */
function rowsOf(threads) {
  const groups = Map.groupBy(threads, (thread) => thread.same_stack_as ?? thread.thread_id);
  const rows = [...groups].map(([id, group]) => ({
    id,
    count: group.length,
    marked: group[0].is_faulting,
    title: group[0].own_frame ?? (group[0].top_frame ? frameName(group[0].top_frame) : "no stack"),
    note: [...new Set(group.map((thread) => thread.name ?? `thread ${thread.thread_id}`))].join(", "),
  }));
  return rows.sort((a, b) => b.marked - a.marked || b.count - a.count);
}

export const ThreadsPicture = {
  components: { Groups, Stack },
  props: ["body"],
  setup({ body }) {
    const { dump_id } = body;
    const first = body.threads[0]?.thread_id === 0 ? body : undefined;
    const all = useAnswer(() => dump_id, (_, signal) => askAll("get_thread_list", { dump_id }, "threads", signal, first));
    const rows = Vue.computed(() => rowsOf(all.value.value?.threads ?? body.threads));
    return { all, rows, count, chosen: Vue.ref(body.crashing_thread) };
  },
  template: `
    <p v-if="all.error" class="notice warn">Only some of the threads are shown. {{ all.error }}</p>
    <Groups name="Thread groups" :summary="count(body.thread_count, 'thread') + ', ' + count(rows.length, 'stack')"
            :rows :current="chosen" @choose="chosen = $event" />
    <Stack :key="chosen" :dump-id="body.dump_id" :thread-id="chosen" />`,
};
