import { Prose } from "./prose.js";

/** Rows to choose from, each `{id, count, title, note, marked}`, with a bar for its share of the largest. */
export const Groups = {
  components: { Prose },
  props: { name: String, summary: String, rows: Array, current: null },
  emits: ["choose"],
  computed: { largest: ({ rows }) => Math.max(...rows.map((row) => row.count)) },
  template: `
    <div class="card" role="group" :aria-label="name">
      <h3 class="card-head">{{ name }} · {{ summary }}</h3>
      <div class="groups">
        <button v-for="row in rows" class="item group" :class="{ bad: row.marked }" :aria-current="row.id === current"
                :title="row.title + ' · ' + row.note" @click="$emit('choose', row.id)">
          <span class="number">{{ row.count }}×</span>
          <span><span class="share" :style="{ width: (100 * row.count) / largest + '%' }"></span></span>
          <span class="item-name clip"><Prose :text="row.title" /></span>
          <span class="muted clip"><Prose :text="row.note" /></span>
        </button>
      </div>
    </div>`,
};
