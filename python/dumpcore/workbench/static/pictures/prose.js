/** One of dumpcore's sentences, with the names that it puts between backticks set as code. */
export const Prose = {
  props: ["text"],
  computed: {
    // A C++ name such as `anonymous namespace' has a backtick of its own, and then no pair is sure.
    parts: ({ text }) => (/`[^`]*'(::|`)/.test(text) ? [text] : text.split(/`([^`]+)`/)),
  },
  template: `<component v-for="(part, index) in parts" :is="index % 2 ? 'code' : 'span'" class="prose">{{ part }}</component>`,
};
