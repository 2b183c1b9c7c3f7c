// Suggests keys and values at the caret of unfinished JSON.

import { asObject, tryParse } from "../core/json.js";
import { blank, branches, childOf, label, optionsOf } from "./schema.js";

const TOKEN = /"(?:[^"\\\n]|\\.)*"?|[{}[\]:,]|[^\s{}[\]:,"]+/g;
const PUNCTUATION = /^[{}[\]:,]$/;

/** Where the caret is: the path to it, whether a key belongs there, and the word that it is in. */
function locate(text, caret) {
  const open = [];
  let place;
  const here = (start, end) => {
    const inner = open.at(-1);
    const atKey = Boolean(inner?.keys) && !inner.hasColon;
    const path = open.slice(0, atKey ? -1 : undefined).map((each) => each.key);
    // `keys` goes on filling, so it also gets the keys after the caret.
    return { path, atKey, start, end, keys: inner?.keys, filled: inner?.filled };
  };
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const inner = open.at(-1);
    const isWord = !PUNCTUATION.test(token);
    if (!place && index >= caret) place = here(caret, caret);
    if (!place && isWord && caret <= index + token.length) {
      const closed = typeof tryParse(token) === "string";
      place = here(index, closed ? index + token.length : caret);
    } else if (token === "{" || token === "[") {
      if (inner) inner.filled = true;
      open.push(token === "{" ? { keys: new Set() } : { key: 0 });
    } else if (token === "}" || token === "]") open.pop();
    else if (!inner) continue;
    else if (token === ":") Object.assign(inner, { hasColon: true, filled: false });
    else if (token === ",") Object.assign(inner, { hasColon: false, filled: false, key: inner.keys ? "" : inner.key + 1 });
    else {
      inner.filled = true;
      if (inner.keys && !inner.hasColon) inner.keys.add((inner.key = String(tryParse(token))));
    }
  }
  return place ?? here(caret, caret);
}

/** Each suggestion replaces `start` to `end` with `text`, and leaves the caret `back` places from its end. */
export function suggest(text, caret, schema, root) {
  const { path, atKey, start, end, keys, filled } = locate(text, caret);
  const word = text.slice(start, caret);
  if (filled || tryParse(word) !== undefined) return [];
  const schemas = path.reduce(
    (found, key) => found.flatMap((each) => branches(childOf(each, key), root)),
    branches(schema, root),
  );
  const hasColon = /^\s*:/.test(text.slice(end));
  const forKey = ([name, property]) => {
    const value = JSON.stringify(blank(property, root));
    const text = JSON.stringify(name) + (hasColon ? "" : `: ${value}`);
    return { name, hint: label(property, root), text, back: !hasColon && /^(""|\[]|{})$/.test(value) ? 1 : 0 };
  };
  const forValue = (value) => ({ name: String(value), text: JSON.stringify(value), back: 0 });
  const all = schemas.flatMap((each) =>
    atKey
      ? Object.entries(asObject(each.properties)).filter(([name]) => !keys.has(name)).map(forKey)
      : (optionsOf(each) ?? []).map(forValue),
  );
  const typed = word.replace(/^"/, "").toLowerCase();
  const matching = all.filter((each) => each.name.toLowerCase().startsWith(typed));
  return [...new Map(matching.map((each) => [each.name, { ...each, start, end }])).values()];
}
