import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { corpusPath } from "../../support/corpus.js";

let loaded;

function load() {
  const { paths, components } = JSON.parse(readFileSync(corpusPath("specs", "discord", "openapi.json"), "utf8"));
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  ajv.addSchema({ paths, components }, "discord");
  // Sorted so that /users/@me is tried before /users/{user_id}.
  const routes = Object.keys(paths)
    .sort((a, b) => a.split("{").length - b.split("{").length)
    .map((template) => ({ template, pattern: new RegExp(`^${template.replace(/\{\w+\}/g, "[^/]+")}$`) }));
  return { ajv, paths, routes };
}

/** How a request departs from Discord's OpenAPI description. Ajv compiles each schema once, on first use. */
export function specProblems(method: string, path: string, contentType: string, body: unknown): string[] {
  loaded ??= load();
  const { ajv, paths, routes } = loaded;
  const { template } = routes.find(({ pattern }) => pattern.test(path)) ?? {};
  const operation = paths[template]?.[method.toLowerCase()];
  if (!operation) return ["the spec has no such operation"];
  if (body === undefined) return operation.requestBody?.required ? ["the spec requires a body"] : [];
  if (!operation.requestBody?.content[contentType]) return [`the spec allows no ${contentType} body`];
  const pointer = ["paths", template, method.toLowerCase(), "requestBody", "content", contentType, "schema"]
    .map((segment) => encodeURIComponent(segment.replaceAll("/", "~1")))
    .join("/");
  const validate = ajv.getSchema(`discord#/${pointer}`);
  return validate(body) ? [] : [ajv.errorsText(validate.errors)];
}
