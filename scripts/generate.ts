/*
 * Writes what is derived from the table of verbs and the config's schema: config.schema.json, and the lists below the
 * mark in two pages of the reference. Given a folder, it writes there instead, which is how a test finds them current.
 */

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { configLoader } from "../src/load-config.js";
import { flagFor, type Usage, VERBS, type Verb } from "../src/verbs.js";

type Schema = z.core.JSONSchema.JSONSchema;

const MARK = '<!-- "npm run schema" writes the rest of this page. -->';
const code = (text: string) => `\`${text}\``;
/** Flags, variables and globs are set as code, so that Markdown leaves them alone. */
const prose = (text: string) => text.replace(/(?<=^|[\s(])(?:--|\$|~\/|\*\.|\{)[^\s,;)]*(?<![.:])/g, code);

function schemaFile(): string {
  // Editors check the file as it is typed, and draft 7 is the one that all of them read.
  const { $schema, ...rest } = z.toJSONSchema(configLoader.schema, { io: "input", target: "draft-7", reused: "ref" });
  const $comment = 'Made from src/config/schema.ts by "npm run schema".';
  return `${JSON.stringify({ $schema, $comment, title: "skillgate's config", ...rest }, null, 2)}\n`;
}

function usageOf(name: string, usage: Usage, { isChat = false } = {}): string {
  const words = (usage.arguments ?? []).map(({ name, required, takesRest }) => {
    const word = name.toUpperCase() + (takesRest && !isChat ? "…" : "");
    return required ? word : `[${word}]`;
  });
  return code(
    [isChat ? "/skills" : "skillgate", name, ...words, ...(usage.options?.json ? ["[--json]"] : [])].join(" "),
  );
}

function commandEntry(name: string, { summary, details, aliases = [], shell, chat, agent }: Verb): string[] {
  const also = (names: readonly string[] = []) => (names.length > 0 ? ` (also ${names.map(code).join(", ")})` : "");
  const inChat = chat && usageOf(name, chat, { isChat: true }) + also(chat.aliases);
  if (!shell) return inChat ? [`- ${inChat}: ${summary}.`] : [];
  const options = Object.entries(shell.options ?? {})
    .filter(([option]) => option !== "json")
    .map(([option, { value = "", description, default: usual }]) => {
      const flag = `${flagFor(option)} ${value.toUpperCase().replace("...", "…")}`.trim();
      return `  - ${code(flag)}: ${prose(description)}${usual === undefined ? "" : ` (default: ${usual})`}.`;
    });
  const sentences = `${shell.summary ?? summary}. ${prose(details ?? "")}`;
  const chatFlags = Object.keys(chat?.options ?? {}).map((option) => code(flagFor(option)));
  const withFlags = chatFlags.length > 0 ? ` with ${chatFlags.join(", ")}` : "";
  const chatSummary = chat?.summary ?? (shell.summary && summary);
  return [
    `- ${usageOf(name, shell)}${also(aliases)}${agent ? " ◆" : ""}: ${sentences}`,
    ...options,
    ...(inChat ? [`  - In chat, ${inChat}${withFlags}${chatSummary ? `: ${chatSummary}` : ""}.`] : []),
  ];
}

function commandList(): string[] {
  const verbs = Object.entries<Verb>(VERBS);
  return [...new Set(verbs.map(([, { group }]) => group))].flatMap((group) => [
    ...["", `## ${group}`, ""],
    ...verbs.filter(([, verb]) => verb.group === group).flatMap(([name, verb]) => commandEntry(name, verb)),
  ]);
}

/** The schema itself, and what it allows in its place: a union's branches, and a list's items. */
function formsOf(schema: Schema): Schema[] {
  const inner = [...(schema.anyOf ?? []), ...(schema.items ? [schema.items as Schema] : [])];
  return [schema, ...inner.flatMap(formsOf)];
}

/** A section for each map in the config. A key that an earlier section explains in the same words is only named. */
function keyList(path: string[], schema: Schema, explainedIn = new Map<string, string>()): string[] {
  const map = formsOf(schema).find(({ type }) => type === "object");
  if (!map) return [];
  if (!map.properties) return keyList([...path, "NAME"], map.additionalProperties as Schema, explainedIn);
  const title = path.length > 0 ? code(path.join(".")) : "Top level";
  const keys = Object.entries(map.properties as Record<string, Schema>).map(([key, value]) => {
    const { description } = formsOf(value).find((form) => form.description) ?? {};
    if (!description) throw new Error(`${[...path, key].join(".")} has no description. Give it one with describe().`);
    const choices = formsOf(value).find((form) => form.enum)?.enum;
    const values = choices ? ` (${choices.map((choice) => code(String(choice))).join(", ")})` : "";
    const line = `- ${code(key)}${values}: ${prose(description)}`;
    return { key, value, line, earlier: explainedIn.get(line) };
  });
  const fresh = keys.filter(({ earlier }) => !earlier);
  for (const { line } of fresh) explainedIn.set(line, title);
  const repeated = [...new Set(keys.flatMap(({ earlier }) => earlier ?? []))].map((section) => {
    const names = keys.filter(({ earlier }) => earlier === section).map(({ key }) => code(key));
    return `- As in ${section}: ${names.join(", ")}.`;
  });
  return [
    ...["", `## ${title}`, "", ...fresh.map(({ line }) => line), ...repeated],
    ...fresh.flatMap(({ key, value }) => keyList([...path, key], value, explainedIn)),
  ];
}

function withList(page: string, lines: string[]): [string, string] {
  const [head] = readFileSync(page, "utf8").split(MARK);
  return [page, `${head}${[MARK, ...lines].map((line) => line.trimEnd()).join("\n")}\n`];
}

const [folder = "."] = process.argv.slice(2);
const files: [string, string][] = [
  ["config.schema.json", schemaFile()],
  withList("docs/reference/commands.md", commandList()),
  withList("docs/reference/config.md", keyList([], z.toJSONSchema(configLoader.schema, { io: "input" }))),
];
for (const [path, text] of files) {
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  writeFileSync(join(folder, path), text);
}
