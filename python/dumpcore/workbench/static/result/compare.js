// Where an answer differs from the recorded one.

import { bodyOf, failed } from "../core/calls.js";
import { isObject, own, same } from "../core/json.js";
import { blocksOf } from "./content.js";

const MOST_DIFFERENCES = 200;

function* differences(before, now, path) {
  if (before === now) return;
  const lists = Array.isArray(before) && Array.isArray(now);
  if (lists || (isObject(before) && isObject(now))) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(now)])) {
      yield* differences(own(before, key), own(now, key), lists ? `${path}[${key}]` : path ? `${path}.${key}` : key);
    }
  } else if ([before, now].every((text) => typeof text === "string" && text.includes("\n"))) {
    const lines = (text) => Object.fromEntries(text.split("\n").map((line, index) => [`line ${index + 1}`, line]));
    yield* differences(lines(before), lines(now), path);
  } else if (!same(before, now)) yield { path, before, now };
}

/** A chat keeps only the content blocks of an answer, so structured content counts only if both have it. */
export function compare(recorded, response) {
  const structured = recorded.structuredContent && response.structuredContent;
  const essence = (answer) => {
    if (typeof answer === "string") return { content: answer };
    const body = bodyOf(structured ? answer : { content: answer.content });
    const blocks = blocksOf(answer).map((block) => block.text ?? block);
    return body ?? { content: blocks.length === 1 ? blocks[0] : blocks };
  };
  const found = [...differences(failed(recorded), failed(response), "isError")];
  for (const each of differences(essence(recorded), essence(response), "")) {
    if (found.push(each) >= MOST_DIFFERENCES) break;
  }
  return found;
}

export const Comparison = {
  props: ["differences"],
  data: () => ({ most: MOST_DIFFERENCES }),
  methods: { show: (value) => JSON.stringify(value)?.slice(0, 2000) ?? "absent" },
  template: `
    <p v-if="!differences.length" class="notice good">The answer is the same as the recorded one.</p>
    <table v-else class="differences">
      <thead><tr><th>Where</th><th>Recorded</th><th>Now</th></tr></thead>
      <tbody>
        <tr v-for="each in differences">
          <td>{{ each.path }}</td><td class="before">{{ show(each.before) }}</td><td class="now">{{ show(each.now) }}</td>
        </tr>
      </tbody>
    </table>
    <p v-if="differences.length >= most" class="muted">Only the first {{ most }} differences are listed.</p>`,
};
