// A form for an object schema. Breaking the schema only warns, because a bad call is worth trying too.

import { post } from "../core/api.js";
import { isObject } from "../core/json.js";
import { Field } from "./field.js";

const CHECK_DELAY = 200;

export const SchemaForm = {
  components: { Field },
  props: { schema: Object, modelValue: Object, enterSubmits: Boolean },
  emits: ["update:modelValue", "submit"],
  setup(props, { emit }) {
    const unfinished = Vue.reactive(new Set());
    const problems = Vue.ref([]);
    const shown = Vue.ref(props.modelValue);
    Vue.provide("form", { unfinished, problems, root: () => props.schema, enterSubmits: () => props.enterSubmits });

    Vue.watch(
      () => [props.schema, props.modelValue],
      ([schema, value], _, onCleanup) => {
        let current = true;
        shown.value = value;
        const timer = setTimeout(async () => {
          const found = await post("validate", { schema, value }).catch(() => []);
          if (current) problems.value = found;
        }, CHECK_DELAY);
        onCleanup(() => {
          current = false;
          clearTimeout(timer);
        });
      },
      { immediate: true },
    );

    const blocked = Vue.computed(() => unfinished.size > 0 || !isObject(shown.value));
    return {
      shown,
      problems,
      blocked,
      isObject,
      update(value = {}) {
        shown.value = value;
        if (isObject(value)) emit("update:modelValue", value);
      },
      submit: () => blocked.value || emit("submit"),
    };
  },
  template: `
    <form class="form" @submit.prevent="submit" @keydown.enter.ctrl.prevent="submit" @keydown.enter.meta.prevent="submit">
      <div class="form-fields">
        <slot name="before" />
        <Field required :schema :path="[]" :model-value="shown" @update:model-value="update" />
        <p v-if="!isObject(shown)" class="problem bad">The arguments must be a JSON object.</p>
      </div>
      <div class="actions"><slot :blocked :doubtful="problems.length > 0" /></div>
    </form>`,
};
