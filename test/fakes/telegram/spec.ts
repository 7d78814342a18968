import { readFileSync } from "node:fs";
import { corpusPath } from "../../support/corpus.js";
import { Upload } from "./request.js";

const primitives = {
  Integer: Number.isSafeInteger,
  Float: Number.isFinite,
  String: (value) => typeof value === "string",
  Boolean: (value) => typeof value === "boolean",
  InputFile: (value) => value instanceof Upload,
};

/** Returns a function that lists how a request departs from the Bot API's specification. */
export function loadSpecCheck(): (method: string, parameters: object) => string[] {
  const { methods, types } = JSON.parse(readFileSync(corpusPath("specs", "telegram", "api.min.json"), "utf8"));

  function checkFields(fields, value, path: string): string[] {
    const unknown = Object.keys(value).filter((key) => !fields.some(({ name }) => name === key));
    const faults = fields.flatMap(({ name, types: allowed, required }) => {
      if (value[name] === undefined) return required ? [`${path}.${name} is missing`] : [];
      return checkAnyOf(allowed, value[name], `${path}.${name}`);
    });
    return [...unknown.map((key) => `${path}.${key} is unknown`), ...faults];
  }

  function checkAnyOf(allowed: string[], value, path: string): string[] {
    const outcomes = allowed.map((type) => checkType(type, value, path));
    return outcomes.some((faults) => faults.length === 0) ? [] : outcomes[0];
  }

  function checkType(type: string, value, path: string): string[] {
    const mismatch = [`${path} is not ${type}`];
    if (type in primitives) return primitives[type](value) ? [] : mismatch;
    if (type.startsWith("Array of ")) {
      const item = type.slice("Array of ".length);
      return Array.isArray(value) ? value.flatMap((each, n) => checkType(item, each, `${path}[${n}]`)) : mismatch;
    }
    const { subtypes, fields = [] } = types[type];
    if (subtypes) return checkAnyOf(subtypes, value, path);
    return typeof value === "object" && value !== null ? checkFields(fields, value, path) : mismatch;
  }

  return (method, parameters) =>
    methods[method] ? checkFields(methods[method].fields ?? [], parameters, method) : [`${method} is unknown`];
}
