/** What plain data holds at a path of keys, or undefined where the path ends early. */
export function valueAt(values: unknown, ...path: readonly (string | number)[]): unknown {
  return path.reduce(
    (value, key) =>
      typeof value === "object" && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    values,
  );
}

/** The list at a path of keys, or an empty one for anything else. */
export function listAt(values: unknown, ...path: readonly (string | number)[]): unknown[] {
  const list = valueAt(values, ...path);
  return Array.isArray(list) ? list : [];
}
