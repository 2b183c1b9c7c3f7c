// Reads a JSON Schema one level at a time, so that a recursive one needs no special care.

import { asList, asObject, copyOf, own, same, typeOf } from "../core/json.js";

// Stops a schema that is defined as itself.
const MOST_STEPS = 8;

function target(reference, root) {
  if (!reference.startsWith("#")) return {};
  const keys = reference.split("/").slice(1);
  return keys.reduce((at, key) => own(at, decodeURIComponent(key).replace(/~1/g, "/").replace(/~0/g, "~")), root);
}

function merged(a, b) {
  const both = { ...a, ...b };
  if (a.properties && b.properties) both.properties = { ...a.properties, ...b.properties };
  if (a.required && b.required) both.required = [...asList(a.required), ...asList(b.required)];
  return both;
}

/** The schema with its `$ref` and `allOf` folded in. Its own keywords win. */
export function resolve(schema, root, steps = 0) {
  const { $ref, allOf, ...rest } = asObject(schema);
  if (steps > MOST_STEPS) return rest;
  const parts = [...(typeof $ref === "string" ? [target($ref, root)] : []), ...asList(allOf)];
  const named = typeof $ref === "string" ? { name: $ref.split("/").pop() } : {};
  return [...parts.map((part) => resolve(part, root, steps + 1)), named, rest].reduce(merged);
}

/** The alternatives of a union, or the schema alone. */
export function branches(schema, root, steps = 0) {
  const resolved = resolve(schema, root);
  const { anyOf, oneOf, ...rest } = resolved;
  const choices = anyOf ?? oneOf ?? (Array.isArray(rest.type) && rest.type.map((type) => ({ type })));
  if (!asList(choices).length || steps > MOST_STEPS) return [resolved];
  const all = choices.flatMap((choice) => branches(merged(rest, resolve(choice, root)), root, steps + 1));
  // Alternatives that only say which keys are required look alike in a form.
  const shapes = all.map(({ required, ...shape }) => shape);
  if (shapes.every((shape) => same(shape, shapes[0]))) return [all.length > 1 ? rest : all[0]];
  return all.every((each) => "const" in each) ? [{ ...rest, enum: all.map((each) => each.const) }] : all;
}

/** The few values that the schema allows, if it is of that kind. */
export function optionsOf(schema) {
  if ("const" in schema) return [schema.const];
  if (Array.isArray(schema.enum)) return schema.enum;
  return schema.type === "boolean" ? [true, false] : schema.type === "null" ? [null] : null;
}

export const typeOfSchema = (schema) => schema.type ?? (schema.properties ? "object" : undefined);

export function fits(schema, value) {
  const options = optionsOf(schema);
  if (options) return options.some((option) => same(option, value));
  const type = typeOfSchema(schema);
  return !type || type === typeOf(value) || (type === "number" && typeOf(value) === "integer");
}

/** How well an object's keys agree with a branch. A wrong tag, such as a discriminator's, rules it out. */
export function likeness(schema, value, root) {
  if (!fits(schema, value)) return -Infinity;
  return Object.entries(asObject(value)).reduce((sum, [key, inner]) => {
    const property = own(schema.properties, key);
    if (!property) return sum;
    const resolved = resolve(property, root);
    return sum + ("const" in resolved && !fits(resolved, inner) ? -1000 : 1);
  }, 0);
}

export function childOf(schema, key) {
  if (typeof key === "string") return own(schema.properties, key) ?? schema.additionalProperties;
  if (Array.isArray(schema.items)) return schema.items[key];
  return schema.prefixItems?.[key] ?? schema.items;
}

/** The value that a new item starts as. */
export function blank(schema, root, steps = 0) {
  const [first] = branches(schema, root);
  if (first.default != null && fits(first, first.default)) return copyOf(first.default);
  if (optionsOf(first)) return optionsOf(first)[0];
  const type = typeOfSchema(first);
  if (type === "array") return steps ? [] : asList(first.prefixItems).map((item) => blank(item, root, 1));
  if (type !== "object") return type === "integer" || type === "number" ? 0 : "";
  const properties = Object.entries(asObject(first.properties)).map(([key, each]) => [key, resolve(each, root)]);
  return Object.fromEntries(properties.filter(([, each]) => "const" in each).map(([k, each]) => [k, each.const]));
}

/** A short name for the type, such as `string[]`. */
export function label(schema, root, steps = 0) {
  const names = branches(schema, root).map((each) => {
    const type = typeOfSchema(each);
    if (type === "array" && each.prefixItems) return "tuple";
    if (type === "array") return steps > 1 ? "array" : `${label(each.items, root, steps + 1)}[]`;
    if (type === "object" || each.enum) return each.name ?? (each.enum ? "choice" : type);
    return type ?? ("const" in each ? JSON.stringify(each.const) : "any");
  });
  const text = [...new Set(names)].join(" | ");
  return steps && text.includes("|") ? `(${text})` : text;
}
