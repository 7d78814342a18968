import { isDeepStrictEqual } from "node:util";
import { stringify } from "yaml";
import { valueAt } from "../../base/values.js";
import { ConfigError, unlessRejected } from "../../config/error.js";
import type { EditableFormat, SettingsEdit } from "../hosts/connector.js";
import { type SettingsItem, type SettingsNode, treeOf, unusable } from "./settings-tree.js";

/*
 * Edits are spliced into the text, because a parser that writes a file out again does not keep its every byte. Removing
 * what was added gives the earlier text back. For that, a map or a list goes with its last item, unless it was there
 * before: an empty one is marked with a space as it is filled, and a YAML null is kept as a comment.
 */

const FILLED_BLOCK = /^ (?= *$)|(?<=^ +)#(?=null\b|~)/;
const BLOCK_COMMENT = String.raw`/\*(?:[^*]|\*(?!/))*\*/`;
const LINE_COMMENT = "(?://|#).*";
const COMMA = new RegExp(String.raw`^(?:\s|${BLOCK_COMMENT}|${LINE_COMMENT}\r?\n)*,`);
const COMMENTS_TO_LINE_END = new RegExp(
  String.raw`^(?:[ \t]*${BLOCK_COMMENT})*(?:[ \t]*${LINE_COMMENT})?(?=[ \t]*\r?\n)`,
);
const LINE_BREAKS = /(?:\r?\n[ \t]*)+$/;

/** `file` is for messages. A text that would not come to hold just what was asked, as through an alias, is refused. */
export function editSettings(file: string, text: string, format: EditableFormat, edits: SettingsEdit[]): string {
  const bom = text.startsWith("\uFEFF") ? "\uFEFF" : "";
  const edited = edits.reduce((before, edit) => {
    const root = treeOf(file, before, format);
    const wanted = valueAfter(root?.value ?? {}, edit);
    if (isDeepStrictEqual(wanted, root?.value ?? {})) return before;
    const after = new Splicer(file, before, format).make(root, edit);
    const found = unlessRejected(() => treeOf(file, after, format)?.value ?? {});
    if (isDeepStrictEqual(withoutEmpty(found), withoutEmpty(wanted))) return after;
    const remedy =
      "remove" in edit ? `Take out by hand: ${edit.path.join(".")}` : `Add this by hand:\n${stringify(nested(edit))}`;
    throw new ConfigError(`${file} is laid out in a way that this command cannot edit safely. ${remedy.trimEnd()}`);
  }, text.slice(bom.length));
  return bom + edited;
}

type Addition = Exclude<SettingsEdit, { remove: true }>;

/** What the edit adds, inside the keys of its path from `depth` on. */
function nested(edit: Addition, depth = 0): unknown {
  return edit.path.slice(depth).reduceRight((inner, key) => ({ [key]: inner }), "add" in edit ? [edit.add] : edit.set);
}

function valueAfter(old: unknown, edit: SettingsEdit, depth = 0): unknown {
  const key = edit.path[depth];
  if (key === undefined) return "add" in edit ? [old ?? [], [edit.add]].flat() : "set" in edit ? edit.set : undefined;
  if ("remove" in edit && valueAt(old, key) === undefined) return old;
  const inner = valueAfter(valueAt(old, key), edit, depth + 1);
  const entries = Object.entries({ ...Object(old), [key]: inner }).filter(([, value]) => value !== undefined);
  return Array.isArray(old) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

function withoutEmpty(value: unknown): unknown {
  if (!(value instanceof Object)) return value;
  const entries = Object.entries(value).map(([key, each]) => [key, withoutEmpty(each)] as const);
  const kept = entries.filter(([, each]) => each !== null);
  return kept.length === 0 ? null : Array.isArray(value) ? kept.map(([, each]) => each) : Object.fromEntries(kept);
}

class Splicer {
  readonly #file: string;
  readonly #text: string;
  readonly #isYaml: boolean;
  readonly #lineEnd: string;

  constructor(file: string, text: string, format: EditableFormat) {
    this.#file = file;
    this.#text = text;
    this.#isYaml = format === "yaml";
    this.#lineEnd = /\r?\n/.exec(text)?.[0] ?? "\n";
  }

  make(root: SettingsNode | undefined, edit: SettingsEdit): string {
    if (!root) return "remove" in edit ? this.#text : this.#start(edit);
    const trail: SettingsItem[] = [{ key: "", start: root.start, node: root }];
    for (const key of edit.path) {
      const item = trail.at(-1)?.node.items?.findLast((each) => each.key === key);
      if (!item) break;
      trail.push(item);
    }
    return "remove" in edit ? this.#remove(trail) : this.#add(trail, edit);
  }

  #start(edit: Addition): string {
    const at = this.#text.trimEnd().length;
    const lines = this.#isYaml ? this.#yamlLines(edit, 0, 0) : JSON.stringify(nested(edit), null, 2);
    return this.#replace(at, at, (at > 0 ? "\n\n" : "") + lines);
  }

  #add(trail: SettingsItem[], edit: Addition): string {
    const depth = trail.length - 1;
    const { start, node } = trail[depth] as SettingsItem;
    const [added, isAtEnd] = [nested(edit, depth), depth === edit.path.length];
    if (isAtEnd && "set" in edit && node.start < node.end)
      return this.#replace(node.start, node.end, this.#inline(added));
    if (node.items && Array.isArray(node.value) === Array.isArray(added)) {
      if (!node.isBlock) return this.#addInBrackets(node, added);
      const gap = depth === 0 && /\n\r?\n[^\s]/.test(this.#text) ? "\n\n" : "\n";
      const at = this.#endOfLine(node.end);
      return this.#replace(at, at, gap + this.#yamlLines(edit, depth, this.#columnOf(node.start)));
    }
    if (node.value === null) {
      const isInBlock = trail[depth - 1]?.node.isBlock;
      if (!isInBlock) return this.#replace(node.start, node.end, this.#inline(added));
      const [colon, at] = [this.#text.indexOf(":", start) + 1, this.#endOfLine(node.end)];
      const rest = this.#text
        .slice(colon, at)
        .replace(/^(?= *$)/, " ")
        .replace(/(?<=^ +)(?=null\b|~)/, "#");
      return this.#replace(colon, at, `${rest}\n${this.#yamlLines(edit, depth, this.#columnOf(start) + 2)}`);
    }
    if (isAtEnd && "add" in edit && edit.mayBeSingle) {
      return this.#replace(node.start, node.end, this.#inline([node.value, edit.add]));
    }
    // What looks like a map or a list here is an alias, and the check of the result refuses that.
    if (node.value instanceof Object && !node.items) return this.#text;
    const what = Array.isArray(added) ? "a list" : "keys with values";
    throw unusable(this.#file, `does not hold ${what} in "${edit.path.slice(0, depth).join(".")}"`);
  }

  #addInBrackets({ start, end, items = [] }: SettingsNode, added: unknown): string {
    const last = items.at(-1);
    const isOneLine = last ? !this.#text.slice(start, end).includes("\n") : this.#isYaml;
    const step = /^[ \t]+(?=["'\w])/m.exec(this.#text)?.[0] ?? "  ";
    const outer = this.#indentAt(start);
    const indent =
      last && this.#text.slice(start, last.start).includes("\n") ? this.#indentAt(last.start) : outer + step;
    const lines = (this.#isYaml || isOneLine ? this.#inline(added) : JSON.stringify(added, null, step))
      .slice(1, -1)
      .trim()
      .replaceAll(`\n${step}`, `\n${indent}`);
    if (!last) return this.#replace(start + 1, start + 1, isOneLine ? `${lines} ` : `\n${indent}${lines} \n${outer}`);
    const rest = this.#text.slice(last.node.end, end);
    const comma = COMMA.exec(rest)?.[0] ?? "";
    const kept = comma + (COMMENTS_TO_LINE_END.exec(rest.slice(comma.length))?.[0] ?? "");
    const item = (isOneLine ? " " : `\n${indent}`) + lines;
    const head = this.#text.slice(0, last.node.end) + (comma ? "" : ",") + kept;
    return (
      head + (comma ? `${item},` : item).replaceAll("\n", this.#lineEnd) + this.#text.slice(last.node.end + kept.length)
    );
  }

  #remove(trail: SettingsItem[]): string {
    const [item, parent] = [trail.at(-1) as SettingsItem, trail.at(-2)];
    const before = this.#text.slice(0, item.start);
    const head = before.replace(LINE_BREAKS.test(before) ? LINE_BREAKS : / $/, "");
    if (!parent) return head + this.#text.slice(item.node.end);
    const edited = parent.node.isBlock
      ? this.#removeLines(head, item, parent)
      : this.#removeInBrackets(head, item, parent.node);
    return edited ?? this.#remove(trail.slice(0, -1));
  }

  /** `head` is the text before the item and its indent. Undefined when the parent has to go too. */
  #removeLines(
    head: string,
    item: SettingsItem,
    { key, start, node: { items = [] } }: SettingsItem,
  ): string | undefined {
    const tail = this.#text.slice(this.#endOfLine(item.node.end));
    if (items.length > 1) return items[0] === item ? this.#text.slice(0, item.start) + tail.trimStart() : head + tail;
    const colon = head.indexOf(":", start) + 1;
    if (key === "") return head + tail;
    return colon === head.length
      ? undefined
      : head.slice(0, colon) + head.slice(colon).replace(FILLED_BLOCK, "") + tail;
  }

  /** As `#removeLines`. One comma goes with the item: its own, or else the one before it. */
  #removeInBrackets(head: string, item: SettingsItem, { start, end, items = [] }: SettingsNode): string | undefined {
    const previousEnd = items[items.indexOf(item) - 1]?.node.end;
    const after = this.#text.slice(item.node.end);
    const withoutComma = (text: string) => text.replace(COMMA, (found) => found.slice(0, -1));
    let tail = withoutComma(after);
    if (items.length === 1) {
      const mark = [` ${this.#lineEnd}${this.#indentAt(start)}`, " "].find((each) => tail.startsWith(each));
      if (!mark && !(head.slice(start + 1) + this.#text.slice(item.node.end, end - 1)).trim()) return undefined;
      tail = tail.slice(mark?.length);
    }
    const gap = head.slice(previousEnd ?? start);
    const kept = head.slice(0, previousEnd ?? start) + (COMMA.test(after) ? gap : withoutComma(gap));
    // A line comment before the item still needs its line end.
    const needsLineEnd = new RegExp(`${LINE_COMMENT}$`).test(gap) && !/^[ \t]*\r?\n/.test(tail);
    return kept + (needsLineEnd ? this.#lineEnd : "") + tail;
  }

  #inline(value: unknown): string {
    const options = { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 } as const;
    return this.#isYaml ? stringify(value, options).trimEnd() : JSON.stringify(value);
  }

  #yamlLines(edit: Addition, depth: number, column: number): string {
    const comment = edit.comment?.replace(/^/gm, "# ").concat("\n") ?? "";
    const lines = comment + stringify(nested(edit, depth), { lineWidth: 0, aliasDuplicateObjects: false });
    return lines.trimEnd().replace(/^(?=.)/gm, " ".repeat(column));
  }

  #replace(from: number, to: number, typed: string): string {
    return this.#text.slice(0, from) + typed.replaceAll("\n", this.#lineEnd) + this.#text.slice(to);
  }

  #columnOf(at: number): number {
    return at - this.#text.slice(0, at).lastIndexOf("\n") - 1;
  }

  #indentAt(at: number): string {
    return /^[ \t]*/.exec(this.#text.slice(at - this.#columnOf(at)))?.[0] ?? "";
  }

  #endOfLine(at: number): number {
    return at + this.#text.slice(at).search(/\r?\n|$/);
  }
}
