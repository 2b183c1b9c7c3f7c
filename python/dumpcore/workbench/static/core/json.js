// JSON that keeps 64-bit integers exact. They stay as raw text, which JSON.stringify writes back unchanged.

export function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source)
      ? JSON.rawJSON(context.source)
      : value,
  );
}

/** The value in `text`, or undefined if it is not JSON. */
export function tryParse(text) {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

export const pretty = (value) => JSON.stringify(value, null, 2) ?? "";
export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
export const copyOf = (value) => tryParse(JSON.stringify(value));

/** The name that JSON Schema gives to a value's type. */
export function typeOf(value) {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  if (Number.isInteger(value) || JSON.isRawJSON?.(value)) return "integer";
  return typeof value;
}

export const isObject = (value) => typeOf(value) === "object";
export const asObject = (value) => (isObject(value) ? value : {});
export const asList = (value) => (Array.isArray(value) ? value : []);

/** Reads a key that may be a name such as "constructor". */
export const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

/** A copy of `object` with `key` set, or without it if `value` is undefined. */
export function withKey(object, key, value) {
  const copy = { ...object, [key]: value };
  if (value === undefined) delete copy[key];
  return copy;
}
