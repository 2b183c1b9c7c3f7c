// The inputs whose text may not be a value yet.

import { parse, pretty, same, tryParse, typeOf } from "../core/json.js";
import { suggest } from "./completion.js";

/** Keeps the text as typed, passes on each value that `read` makes of it, and holds the form while it fails. */
function useDraft(props, emit, read) {
  const { unfinished } = Vue.inject("form");
  const text = Vue.ref(pretty(props.modelValue));
  const error = Vue.ref(null);
  const me = Symbol();
  let last = props.modelValue;
  Vue.watch(
    () => props.modelValue,
    (value) => {
      if (!same(value, last)) [text.value, error.value, last] = [pretty(value), null, value];
    },
  );
  Vue.watch(error, (message) => (message ? unfinished.add(me) : unfinished.delete(me)), { flush: "sync" });
  Vue.onUnmounted(() => unfinished.delete(me));

  function type(typed) {
    text.value = typed;
    try {
      last = typed.trim() || props.needed ? read(typed) : undefined;
      error.value = null;
      emit("update:modelValue", last);
    } catch (failure) {
      error.value = failure.message;
    }
  }
  return { text, error, type };
}

const COMMON = { modelValue: null, name: String, placeholder: String, needed: Boolean };

export const NumberInput = {
  props: COMMON,
  emits: ["update:modelValue"],
  setup: (props, { emit }) =>
    useDraft(props, emit, (text) => {
      const value = tryParse(/^\s*0x[\da-f]+\s*$/i.test(text) ? String(BigInt(text)) : text);
      if (typeOf(value) !== "integer" && !Number.isFinite(value)) throw new Error("This is not a number.");
      return value;
    }),
  template: `
    <input inputmode="decimal" :aria-label="name" :aria-invalid="!!error" :placeholder="placeholder"
           :value="text" @input="type($event.target.value)">
    <p v-if="error" class="problem bad">{{ error }}</p>`,
};

export const JsonEditor = {
  props: { ...COMMON, schema: null },
  emits: ["update:modelValue"],
  setup(props, { emit }) {
    const form = Vue.inject("form");
    const draft = useDraft(props, emit, parse);
    const area = Vue.ref();
    const suggestions = Vue.ref([]);

    function look() {
      suggestions.value = suggest(area.value.value, area.value.selectionStart, props.schema, form.root());
    }
    function accept({ text, start, end, back }) {
      area.value.setRangeText(text, start, end);
      area.value.setSelectionRange(start + text.length - back, start + text.length - back);
      draft.type(area.value.value);
      look();
    }
    function onTab(event) {
      // With nothing typed, Tab still leaves the field.
      const [first] = suggestions.value;
      if (!first || first.start === first.end) return;
      event.preventDefault();
      accept(first);
    }
    return { ...draft, area, suggestions, look, accept, onTab };
  },
  template: `
    <textarea ref="area" class="code editor" spellcheck="false" :aria-label="name + ' as JSON'"
              :aria-invalid="!!error" :placeholder="placeholder || 'JSON'" :value="text"
              @input="type($event.target.value); look()" @keyup="look" @click="look"
              @blur="suggestions = []" @keydown.tab.exact="onTab"></textarea>
    <div v-if="suggestions.length" class="suggestions" role="listbox" aria-label="Suggestions">
      <span v-for="each in suggestions" role="option" @mousedown.prevent="accept(each)">
        {{ each.name }} <small>{{ each.hint }}</small>
      </span>
    </div>
    <p v-if="error" class="problem bad">Not JSON yet: {{ error }}</p>`,
};
