// One value of a form, and through itself the values inside it. Undefined means not set, and is not sent.

import { asList, asObject, own, same, withKey } from "../core/json.js";
import { JsonEditor, NumberInput } from "./inputs.js";
import { blank, branches, childOf, fits, label, likeness, optionsOf, resolve, typeOfSchema } from "./schema.js";

const BOUNDS = { minimum: "≥", exclusiveMinimum: ">", maximum: "≤", exclusiveMaximum: "<" };

function widgetFor(schema) {
  if (optionsOf(schema)) return "choice";
  const type = typeOfSchema(schema);
  if (type === "object") return Object.keys(asObject(schema.properties)).length ? "fields" : "json";
  return { string: "text", integer: "number", number: "number", array: "list" }[type] ?? "json";
}

export const Field = {
  name: "Field",
  components: { JsonEditor, NumberInput },
  props: { schema: null, modelValue: null, path: Array, required: Boolean, unknown: Boolean },
  emits: ["update:modelValue"],
  data: () => ({ chosen: 0, asJson: false, edition: 0 }),
  inject: ["form"],
  computed: {
    root: (self) => self.form.root(),
    resolved: (self) => resolve(self.schema, self.root),
    isSet: (self) => self.modelValue !== undefined,
    isItem: (self) => typeof self.path.at(-1) === "number",
    name: (self) => self.path.join(".") || "Arguments",
    alternatives() {
      const all = branches(this.schema, this.root);
      // Leaving out an optional value that defaults to null says null already.
      const saysNull = !this.required && this.resolved.default == null && this.modelValue !== null;
      const useful = all.filter((each) => each.type !== "null" || !saysNull);
      return useful.length ? useful : all;
    },
    branchIndex() {
      const chosen = Math.min(this.chosen, this.alternatives.length - 1);
      if (!this.isSet) return chosen;
      const scores = this.alternatives.map((each) => likeness(each, this.modelValue, this.root));
      const best = Math.max(...scores);
      return scores[chosen] === best ? chosen : scores.indexOf(best);
    },
    branch: (self) => self.alternatives[self.branchIndex],
    natural: ({ path, branch }) => (!path.length && branch.properties ? "fields" : widgetFor(branch)),
    // A value of the wrong type is shown as it is: it may be the very fault under study.
    misfit: (self) => self.isSet && !fits(self.natural === "number" ? { type: "number" } : self.branch, self.modelValue),
    widget: (self) => (self.asJson || self.misfit ? "json" : self.natural),
    nested: (self) => self.natural === "fields" || self.natural === "list",
    options: (self) => optionsOf(self.branch),
    type() {
      const bounds = Object.keys(BOUNDS).filter((key) => typeof this.branch[key] === "number");
      const limits = bounds.map((key) => `${BOUNDS[key]} ${this.branch[key]}`);
      return [this.labelOf(this.branch), this.branch.format, ...limits].filter(Boolean).join(" ");
    },
    description: (self) => self.path.length && (self.resolved.description ?? self.branch.description),
    placeholder() {
      if (this.modelValue === "") return "empty text";
      return "default" in this.resolved ? `default: ${JSON.stringify(this.resolved.default)}` : "";
    },
    keys: (self) => [...new Set([...Object.keys(self.branch.properties), ...Object.keys(asObject(self.modelValue))])],
    problems() {
      const depth = this.path.length;
      const inside = ({ path }) => same(this.widget === "json" ? path.slice(0, depth) : path, this.path);
      const say = ({ path, message }) => (path.length > depth ? `${path.slice(depth).join(".")}: ${message}` : message);
      return this.form.problems.value.filter(inside).map(say);
    },
  },
  watch: {
    // The editor stays while its text is being mended.
    misfit: { immediate: true, handler(now) { this.asJson ||= now; } },
    branchIndex(now) { this.chosen = now; },
  },
  methods: {
    own,
    childOf,
    labelOf(schema) { return label(schema, this.root); },
    show: (option) => (typeof option === "string" && option ? option : JSON.stringify(option)),
    set(value) { this.$emit("update:modelValue", value); },
    unset() {
      this.set(undefined);
      Object.assign(this, { asJson: false, edition: this.edition + 1 });
    },
    choose(index) {
      const branch = this.alternatives[index];
      Object.assign(this, { chosen: index, asJson: false });
      const needsValue = this.isItem || branch.type === "null" || widgetFor(branch) === "fields";
      this.set(needsValue ? blank(branch, this.root) : undefined);
    },
    onEnter(event) {
      if (!this.form.enterSubmits() || event.isComposing || event.target.value.includes("\n")) return;
      event.preventDefault();
      event.target.form.requestSubmit();
    },
    start() { this.set(blank(this.branch, this.root)); },
    setKey(key, value) { this.set(withKey(this.modelValue ?? blank(this.branch, this.root), key, value)); },
    isRequired(key) { return asList(this.branch.required).includes(key); },
    isUnknown(key) { return !Object.hasOwn(this.branch.properties, key) && !this.branch.additionalProperties; },
    optionIndex() { return this.options.findIndex((option) => same(option, this.modelValue)); },
    setItem(index, value) {
      if (value === undefined) this.edition += 1;
      this.set(value === undefined ? this.modelValue.toSpliced(index, 1) : this.modelValue.with(index, value));
    },
    addItem() {
      const items = this.modelValue ?? [];
      if (!items.length && this.branch.prefixItems) return this.start();
      this.set([...items, blank(childOf(this.branch, items.length), this.root)]);
    },
  },
  template: `
    <div class="field" :class="{ top: !path.length, set: isSet }" role="group" :aria-label="name + ' field'">
      <div class="field-head">
        <span class="field-name">{{ path.length ? path.at(-1) : "Arguments" }}</span>
        <span v-if="required && path.length && !isItem" class="required" title="Required">*</span>
        <select v-if="alternatives.length > 1" class="branch" :aria-label="name + ' type'"
                :value="branchIndex" @change="choose(+$event.target.value)">
          <option v-for="(each, index) in alternatives" :value="index">{{ labelOf(each) }}</option>
        </select>
        <span v-else-if="unknown" class="badge warn">not in the schema</span>
        <span v-else-if="path.length" class="type">{{ type }}</span>
        <span class="spacer"></span>
        <button v-if="nested" type="button" class="quiet" :aria-pressed="widget === 'json'"
                :aria-label="'Edit ' + name + ' as JSON'" @click="asJson = !asJson">JSON</button>
        <button v-if="isSet && path.length" type="button" class="quiet" title="Leave out"
                :aria-label="'Remove ' + name" @click="unset">×</button>
      </div>
      <p v-if="description" class="description">{{ description }}</p>

      <JsonEditor v-if="widget === 'json'" :key="edition" :name :placeholder :schema :needed="isItem"
                  :model-value @update:model-value="set" />
      <NumberInput v-else-if="widget === 'number'" :key="'number' + edition" :name :placeholder :needed="isItem"
                   :model-value @update:model-value="set" />
      <textarea v-else-if="widget === 'text'" rows="1" spellcheck="false" :aria-label="name" :placeholder
                :value="modelValue ?? ''" @input="set($event.target.value || (required ? '' : undefined))"
                @keydown.enter.exact="onEnter"></textarea>
      <select v-else-if="widget === 'choice'" :aria-label="name" :value="optionIndex()"
              @change="set(options[$event.target.value])">
        <option v-if="!isItem" value="-1">{{ placeholder }}</option>
        <option v-for="(option, index) in options" :value="index">{{ show(option) }}</option>
      </select>
      <div v-else-if="widget === 'list'" class="inner">
        <Field v-for="(item, index) in modelValue" :key="edition + ':' + index" required
               :schema="childOf(branch, index)" :path="[...path, index]"
               :model-value="item" @update:model-value="setItem(index, $event)" />
        <button type="button" class="add" :aria-label="'Add to ' + name" @click="addItem">+ Add item</button>
        <span v-if="!isSet" class="type">{{ placeholder }}</span>
      </div>
      <div v-else-if="isSet || (required && path.length < 3)" class="inner">
        <Field v-for="key in keys" :key :schema="childOf(branch, key)" :path="[...path, key]"
               :required="isRequired(key)" :unknown="isUnknown(key)"
               :model-value="own(modelValue, key)" @update:model-value="setKey(key, $event)" />
        <p v-if="!keys.length" class="description">None.</p>
      </div>
      <div v-else class="inner">
        <button type="button" class="add" :aria-label="'Set ' + name" @click="start">+ Set</button>
      </div>
      <p v-for="problem in problems" class="problem">{{ problem }}</p>
    </div>`,
};
