import { type Document, isMap, isNode, isScalar, isSeq, parseDocument } from "yaml";
import { ConfigError } from "../../../config/error.js";

export const PLUGIN = "skillgate";

const NEW_SECTION = `plugins:\n  enabled:\n    - ${PLUGIN}\n`;

export interface HermesSettings {
  isPluginEnabled: boolean;
  /** Hermes holds skill writes in a queue of its own. */
  holdsWrites: boolean;
  /** Hermes runs plugins in a process of their own. */
  isolatesPlugins: boolean;
}

export function hermesSettings(file: string, text: string): HermesSettings {
  const document = parsed(file, text);
  return {
    isPluginEnabled: lists(document, "enabled") && !lists(document, "disabled"),
    holdsWrites: /^(?:true|yes|on|1)$/i.test(String(document.getIn(["skills", "write_approval"]))),
    isolatesPlugins: /^\s*host\s*$/i.test(String(document.getIn(["plugins", "isolation"]))),
  };
}

/** Only the `plugins` section is written anew, so the rest of the file keeps its very bytes. */
export function withPlugin(file: string, text: string, isEnabled: boolean): string {
  const whole = parsed(file, text);
  if (isEnabled ? hermesSettings(file, text).isPluginEnabled : !lists(whole, "enabled")) return text;
  const root = whole.contents;
  const isBlock = isMap(root) && !root.flow;
  const pair = isBlock ? root.items.find(({ key }) => isScalar(key) && key.value === "plugins") : undefined;
  const [start = 0, end = 0] = [pair?.key, pair?.value].map((node, side) =>
    isNode(node) ? node.range?.[side * 2] : 0,
  );
  const section = text.slice(start, end);

  let spliced = `${text}${/(?:^|\n)$/.test(text) ? "" : "\n"}${NEW_SECTION}`;
  if (pair) {
    const alone = parseDocument(section);
    const isSelfContained = alone.errors.length === 0 && !/[\s[,]\*\S/.test(section.replace(/#.*/g, ""));
    const edited =
      section === NEW_SECTION ? "" : isSelfContained ? rewritten(file, alone, section, isEnabled) : section;
    spliced = text.slice(0, start) + (section.endsWith("\n") ? edited : edited.trimEnd()) + text.slice(end);
  }
  // An unusual layout, such as one object in braces, is beyond a splice.
  const result = parseDocument(spliced);
  const hasWorked = result.errors.length === 0 && lists(result, "enabled") === isEnabled && spliced !== text;
  return hasWorked ? spliced : rewritten(file, whole, text, isEnabled);
}

function rewritten(file: string, document: Document, text: string, isEnabled: boolean): string {
  const listed = document.getIn(["plugins", isEnabled ? "disabled" : "enabled"]);
  if (isSeq(listed)) listed.items = listed.items.filter((item) => !isOurs(item));
  if (isEnabled && !lists(document, "enabled")) {
    if (!isMap(document.contents)) document.contents = document.createNode({});
    if (document.get("plugins") === undefined) document.set("plugins", document.createNode({}));
    const plugins = document.get("plugins");
    const enabled = isMap(plugins) ? plugins.get("enabled") : plugins;
    if (isMap(plugins) && isSeq(enabled)) enabled.add(document.createNode(PLUGIN));
    else if (isMap(plugins) && enabled === undefined) plugins.set("enabled", document.createNode([PLUGIN]));
    else throw unusable(file, 'has a "plugins.enabled" that is not a plain list');
  }
  const indent = /^ +(?=[^\s#])/m.exec(text)?.[0].length ?? 2;
  const indentSeq = !/^( *)\w+:.*\n\1- /m.test(text);
  return document.toString({ indent, indentSeq, lineWidth: 0, flowCollectionPadding: false });
}

function lists(document: Document, key: string): boolean {
  const list = document.getIn(["plugins", key]);
  return isSeq(list) && list.items.some(isOurs);
}

function isOurs(item: unknown): boolean {
  return isScalar(item) && item.value === PLUGIN;
}

function parsed(file: string, text: string): Document {
  const document = parseDocument(text);
  const [error] = document.errors;
  if (error) throw unusable(file, `is not valid YAML (line ${error.linePos?.[0].line ?? 1})`);
  const root = document.contents;
  if (root === null || isMap(root) || (isScalar(root) && root.value === null)) return document;
  throw unusable(file, 'does not hold "key: value" lines');
}

function unusable(file: string, problem: string): ConfigError {
  return new ConfigError(`${file} ${problem}. It was left as it is: repair it, and try again.`);
}
