// Who waits for whom.

import { count } from "../core/format.js";
import { askAll, useAnswer } from "./asking.js";
import { Groups } from "./groups.js";
import { Prose } from "./prose.js";
import { Stack } from "./stack.js";

const subject = (wait) => [wait.primitive.replaceAll("_", " "), wait.name ?? wait.address].filter(Boolean).join(" ");

function rowOf(wait, deadlocked) {
  const names = wait.thread_names ?? wait.thread_ids.map((id) => `thread ${id}`);
  const owner = wait.owner_exited ? "held by a thread that has exited" : wait.owner != null && `held by thread ${wait.owner}`;
  return {
    id: wait.thread_ids[0],
    count: wait.thread_ids.length + (wait.omitted_threads ?? 0),
    marked: wait.thread_ids.some((id) => deadlocked.includes(id)),
    title: `${names.join(", ")}${wait.place ? ` in ${wait.place}` : ""}`,
    note: [subject(wait), owner].filter(Boolean).join(", "),
  };
}

export const WaitsPicture = {
  components: { Groups, Prose, Stack },
  props: ["body"],
  setup({ body }) {
    const { dump_id } = body;
    const all = useAnswer(() => dump_id, (_, signal) => askAll("get_wait_chains", { dump_id }, "waits", signal));
    const waits = Vue.computed(() => all.value.value?.waits ?? body.waits);
    const waitOf = (id) => waits.value.find((wait) => wait.thread_ids.includes(id));
    const nameOf = (id) => (waitOf(id)?.thread_names?.length === 1 ? waitOf(id).thread_names[0] : `thread ${id}`);
    const paths = [
      ...body.cycles.map((ids) => ({ ids: [...ids, ids[0]], cycle: true })),
      ...body.chains.map((ids) => ({ ids, cycle: false })),
    ];
    const rows = Vue.computed(() => waits.value.map((wait) => rowOf(wait, body.cycles.flat())));
    const chosen = Vue.ref(paths[0]?.ids[0] ?? body.waits[0]?.thread_ids[0]);
    return { paths, rows, chosen, waitOf, nameOf, subject, count };
  },
  template: `
    <div v-if="body.verdict" class="verdict"><h2><Prose :text="body.verdict" /></h2></div>
    <div v-for="{ ids, cycle } in paths" class="chain" :class="{ bad: cycle }" role="figure"
         :aria-label="cycle ? 'Deadlock' : 'Wait chain'">
      <template v-for="(id, index) in ids">
        <button class="waiter" :class="{ again: cycle && index === ids.length - 1 }" :aria-pressed="id === chosen" @click="chosen = id">
          <strong class="clip">{{ nameOf(id) }}</strong>
          <span class="muted">thread {{ id }}</span>
        </button>
        <span v-if="index < ids.length - 1" class="waits-for" :class="waitOf(id)?.edge">
          <span>{{ waitOf(id) ? subject(waitOf(id)) : "waits for" }}</span>
          <span class="muted">owner {{ waitOf(id)?.edge }}</span>
        </span>
      </template>
    </div>
    <p v-if="!paths.length" class="muted">The dump does not show that any thread waits for another.</p>
    <Groups name="Waits" :summary="count(rows.length, 'group')" :rows :current="waitOf(chosen)?.thread_ids[0]" @choose="chosen = $event" />
    <p v-if="waitOf(chosen)?.note" class="notice">{{ waitOf(chosen).note }}</p>
    <Stack v-if="chosen !== undefined" :key="chosen" :dump-id="body.dump_id" :thread-id="chosen" :start="waitOf(chosen)?.frame_index" />`,
};
