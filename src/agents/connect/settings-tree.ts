import * as json5 from "@croct/json5-parser";
import * as jsonc from "jsonc-parser";
import * as yaml from "yaml";
import { valueAt } from "../../base/values.js";
import { ConfigError } from "../../config/error.js";
import type { EditableFormat } from "../hosts/connector.js";

/** A value of a settings file with its place in the text, in one shape for every format. */
export interface SettingsNode {
  value: unknown;
  start: number;
  end: number;
  /** Only a map or a list has them. */
  items?: SettingsItem[];
  /** It is laid out by indentation, and has no brackets. */
  isBlock?: boolean;
}

export interface SettingsItem {
  key: string | number;
  /** Of its key, or in a block of its dash. */
  start: number;
  node: SettingsNode;
}

const STRING_OR_COMMENT = /"(?:[^"\\\n]|\\\r?[\s\S])*"|'(?:[^'\\\n]|\\\r?[\s\S])*'|\/\/.*|\/\*[\s\S]*?\*\//g;
const BARE_NAME = /[\p{ID_Start}$_][\p{ID_Continue}$]*(?=\s*:)/gu;
const ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v", 0: "\0" };

export function unusable(file: string, problem: string): ConfigError {
  return new ConfigError(`${file} ${problem}. It was left as it is: repair it, and try again.`);
}

/** Undefined for a text that holds no more than comments. */
export function treeOf(file: string, text: string, format: EditableFormat): SettingsNode | undefined {
  const fail = (at: number) => {
    const name = format === "jsonc" ? "JSON" : format.toUpperCase();
    throw unusable(file, `is not valid ${name} (line ${text.slice(0, at).split("\n").length})`);
  };
  const root =
    format === "yaml"
      ? yamlTree(text, fail)
      : format === "json5"
        ? json5Tree(text, fail)
        : jsonTree(text, format, fail);
  if (root && (!root.items || Array.isArray(root.value))) throw unusable(file, "does not hold keys with values");
  return root;
}

type Fail = (at: number) => never;

function collection(start: number, end: number, items: SettingsItem[], isList: boolean): SettingsNode {
  const entries = items.map(({ key, node }) => [key, node.value] as const);
  return { start, end, items, value: isList ? entries.map(([, value]) => value) : Object.fromEntries(entries) };
}

function jsonTree(text: string, format: "json" | "jsonc", fail: Fail): SettingsNode | undefined {
  const errors: jsonc.ParseError[] = [];
  const isStrict = format === "json";
  const options = { allowEmptyContent: true, disallowComments: isStrict, allowTrailingComma: !isStrict };
  const root = jsonc.parseTree(text, errors, options);
  if (errors[0]) fail(errors[0].offset);
  const convert = ({ type, offset, length, value, children }: jsonc.Node): SettingsNode => {
    if (!children) return { value, start: offset, end: offset + length };
    const items = children.map((child, index) => {
      const [name, node = child] = type === "array" ? [] : (child.children ?? []);
      return { key: name?.value ?? index, start: child.offset, node: convert(node) };
    });
    return collection(offset, offset + length, items, type === "array");
  };
  return root && convert(root);
}

/** The parser refuses some valid strings and names, such as 'say "hi"' and `default`, so it is shown blank ones. */
function json5Tree(text: string, fail: Fail): SettingsNode | undefined {
  const blanked = text
    .replace(STRING_OR_COMMENT, (found) =>
      found.startsWith("/") ? " ".repeat(found.length) : `"${" ".repeat(found.length - 2)}"`,
    )
    .replace(BARE_NAME, (name) => "_".repeat(name.length));
  const convert = (node: json5.JsonValueNode): SettingsNode => {
    const [start, end] = [node.location.start.index, node.location.end.index];
    const itemOf = (key: string | number, first: json5.JsonValueNode, value = first) => ({
      key,
      start: first.location.start.index,
      node: convert(value),
    });
    if (node instanceof json5.JsonArrayNode) {
      return collection(
        start,
        end,
        node.elements.map((element, index) => itemOf(index, element)),
        true,
      );
    }
    if (node instanceof json5.JsonObjectNode) {
      const items = node.properties.map(({ key, value }) => itemOf(String(convert(key).value), key, value));
      return collection(start, end, items, false);
    }
    if (node instanceof json5.JsonIdentifierNode) return { start, end, value: text.slice(start, end) };
    return { start, end, value: blanked[start] === '"' ? unescaped(text.slice(start + 1, end - 1)) : node.toJSON() };
  };
  try {
    return blanked.trim() ? convert(json5.JsonParser.parse(blanked)) : undefined;
  } catch (error) {
    if (error instanceof json5.JsonParseError) fail(error.location.start.index);
    throw error;
  }
}

function unescaped(text: string): string {
  return text.replace(/\\(?:\r?\n|(?:u([\da-fA-F]{4})|x([\da-fA-F]{2}))|(.))/g, (_, long, short, letter = "") =>
    long || short ? String.fromCharCode(Number.parseInt(long ?? short, 16)) : (ESCAPES[letter] ?? letter),
  );
}

function yamlTree(text: string, fail: Fail): SettingsNode | undefined {
  const document = yaml.parseDocument(text, { merge: true, keepSourceTokens: true, logLevel: "error" });
  if (document.errors[0]) fail(document.errors[0].pos[0]);
  const convert = (node: unknown, value: unknown, absentAt = 0): SettingsNode => {
    const [start = absentAt, end = absentAt] = (yaml.isNode(node) && node.range) || [];
    if (!yaml.isCollection(node)) return { value, start, end: start + text.slice(start, end).trimEnd().length };
    const entries = node.srcToken?.type === "block-seq" ? node.srcToken.items : [];
    const items = node.items.map((item, index) => {
      const name = yaml.isPair(item) ? convert(item.key, yaml.isScalar(item.key) ? item.key.source : "") : undefined;
      const key = name ? String(name.value) : index;
      const child = convert(yaml.isPair(item) ? item.value : item, valueAt(value, key), name?.end);
      const dash = entries[index]?.start.find(({ type }) => type === "seq-item-ind");
      return { key, start: dash?.offset ?? (name ?? child).start, node: child };
    });
    // A block's own range takes in the comments after it, which may belong to the next section.
    return { value, start, end: node.flow ? end : (items.at(-1)?.node.end ?? end), items, isBlock: !node.flow };
  };
  let value: unknown;
  try {
    value = document.toJS();
  } catch {
    // An alias has no anchor.
    fail(text.search(/(?<=[\s[,])\*\S/));
  }
  return value === null ? undefined : convert(document.contents, value);
}
