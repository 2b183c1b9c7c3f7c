// The content blocks of a tool result, a resource or a prompt.

import { asList, asObject, isObject, same, tryParse } from "../core/json.js";
import { JsonTree, LongText } from "./text.js";

/** Every block of a response, with an embedded resource unwrapped and a prompt message's role attached. */
export function blocksOf(response) {
  const spoken = asList(response?.messages).map((message) => ({ ...message?.content, role: message?.role }));
  const blocks = [...asList(response?.content), ...asList(response?.contents), ...spoken];
  return blocks.map((block) => ({ ...asObject(block), ...block?.resource }));
}

/** What a model is told of a response. */
export function textOf(response) {
  if (typeof response === "string") return response;
  const texts = blocksOf(response).map((block) => block.text ?? `[${block.type ?? "file"} ${block.uri ?? block.mimeType}]`);
  return texts.join("\n") || (JSON.stringify(response?.structuredContent) ?? "");
}

const Block = {
  components: { JsonTree, LongText },
  props: ["block"],
  computed: {
    data() {
      const value = tryParse(this.block.text);
      return isObject(value) || Array.isArray(value) ? value : undefined;
    },
    bytes: ({ block }) => block.data ?? block.blob,
    medium: ({ block, bytes }) => bytes && /^(image|audio)\/[\w.+-]+$/.exec(block.mimeType)?.[1],
    source: ({ block, bytes }) => `data:${block.mimeType};base64,${bytes}`,
    caption: ({ block }) => [block.role, block.uri, block.mimeType].filter(Boolean).join(" · "),
  },
  template: `
    <div class="block">
      <p v-if="caption" class="caption">{{ caption }}</p>
      <JsonTree v-if="data" :value="data" />
      <LongText v-else-if="block.text !== undefined" :text="block.text" />
      <img v-else-if="medium === 'image'" :src="source" alt="An image from the server">
      <audio v-else-if="medium === 'audio'" :src="source" controls></audio>
      <JsonTree v-else :value="block" />
    </div>`,
};

export const Content = {
  components: { Block, JsonTree },
  props: ["response"],
  computed: {
    blocks: (self) => blocksOf(self.response),
    structured() {
      const value = this.response?.structuredContent;
      return this.blocks.some((block) => same(tryParse(block.text), value)) ? undefined : value;
    },
  },
  template: `
    <p v-if="typeof response === 'string'" class="notice bad">{{ response }}</p>
    <template v-else>
      <Block v-for="block in blocks" :block />
      <div v-if="structured !== undefined" class="block">
        <p class="caption">structured content</p>
        <JsonTree :value="structured" />
      </div>
      <p v-else-if="!blocks.length" class="muted">The answer is empty.</p>
    </template>`,
};
