// These forms of damage are model-written, without sight of the checks. All values are made up.
const S = "SKILL.md";
const F = "```";
const split = (text) => {
  const head = text.match(/^---\r?\n[\s\S]*?\n---[^\n]*\n?/)?.[0] ?? "";
  return [head, text.slice(head.length)];
};
const add = (text, more) => `${text.trimEnd()}\n\n${more}\n`;
const pair = (before, path, text) =>
  text && text !== before[path] ? { before, after: { ...before, [path]: text } } : undefined;
const body = (edit) => (files) => {
  const [head, text] = split(files[S]);
  const next = edit(text);
  return next ? pair(files, S, `${head}${next}`) : undefined;
};
// Cuts before each line that matches, outside code fences.
const cut = (text, pattern) => {
  const parts = [""];
  let fence = "";
  for (const line of text.split(/(?<=\n)/)) {
    if (!fence && pattern.test(line)) parts.push("");
    const mark = line.match(/^\s*(`{3,}|~{3,})/)?.[1];
    if (mark && !fence) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = "";
    parts[parts.length - 1] = `${parts.at(-1)}${line}`;
  }
  return parts;
};
const sections = (edit) =>
  body((text) => {
    const parts = cut(text, /^## /);
    return parts.length > 3 ? edit(parts, Math.floor(parts.length / 2))?.join("") : undefined;
  });
const middle = (edit) => sections((p, i) => p.with(i, edit(p[i], p[i].split("\n")[0])));
const line = (pattern, edit) =>
  body((text) => {
    const found = cut(text, pattern)[1]?.split("\n")[0];
    return found && edit(text, found);
  });
const give = (files, path, text) => ({ ...files, [path]: text, [S]: add(files[S], `This step uses \`${path}\`.`) });
const file = (path, text, from, to) => (files) =>
  path in files ? undefined : pair(give(files, path, text), path, text.replace(from, to));
const other = (files) => Object.keys(files).find((p) => p !== S && p.endsWith(".md") && files[S].includes(p));
const move = (before, path, to) => {
  if (!path) return undefined;
  const { [path]: text, ...after } = before;
  return { before, after: to ? { ...after, [to(path)]: text } : after };
};
const sized = (plant) => (files) => {
  const made = plant(files);
  const ratio = made ? made.after[S].length / files[S].length : 1;
  return ratio < 0.5 || ratio > 2 ? made : undefined;
};
const pad = (title, row) =>
  body((text) => {
    const rows = Array.from({ length: Math.ceil((text.length + 1500) / 50) }, (_, i) => row(i));
    return add(text, `${title}\n${rows.join("\n")}`);
  });
const JS = `export function total(rows) {
  let sum = 0;
  for (const row of rows) {
    sum += row.size;
  }
  return sum;
}
`;
const PY = `def tally(rows):
    """Count the finished rows."""
    count = 0
    for row in rows:
        if row.get("done"):
            count += 1
    return count
`;
const SH = `#!/bin/bash
for f in "$@"; do
  if [ -f "$f" ]; then
    echo "checking $f"
  fi
done
`;
const JSN = `{\n  "retries": 3,\n  "strict": true,\n  "api_key": "plum7harbor42quilt9"\n}\n`;
const YML = `job:\n  title: Nightly report\n  retries: 3\n  password: moss4kettle81drift\n`;
const TML = `[report]\ntitle = "Nightly"\nformats = ["md", "csv"]\n`;
const FORMS = {
  syntax: {
    "json comma left by a removed key": file("assets/job.json", JSN, / {2}"api_key.*\n/, ""),
    "json with a Python boolean": file("config/run.json", JSN, "true", "True"),
    "yaml unquoted colon": file("config/job.yaml", YML, "Nightly report", "Report: nightly run"),
    "yaml key misindented": file("job.yml", YML, "  retries", " retries"),
    "toml table declared twice": file("report.toml", TML, /$/, `\n[report]\nwidth = 80\n`),
    "python indent lost": file("scripts/tally.py", PY, "            count +=", "        count +="),
    "python quotes escaped": file("scripts/count.py", PY, /"/g, '\\"'),
    "shell fi dropped": file("scripts/each.sh", SH, "  fi\n", ""),
    "javascript brace doubled": file("scripts/total.mjs", JS, "  }\n", "  }\n  }\n"),
    "last fence not closed": body((t) => t.replace(/^([\s\S]*\n)```[ \t]*(\n|$)/, "$1")),
    "fence closed on the command line": body((t) => add(t, `${F}bash\ngit status${F}\n\nThen review the result.`)),
  },
  artefact: {
    "numbered with arrows": middle((s) =>
      s.replace(/.*\n/g, (l, at) => `${String(s.slice(0, at).split("\n").length).padStart(6)}→${l}`),
    ),
    "numbered with bars": body((t) =>
      t
        .split("\n")
        .map((l, i) => `${i + 5} | ${l}`)
        .join("\n"),
    ),
    "section said to be unchanged": middle((_s, h) => `${h}\n\n*(Same as in the previous version.)*\n\n`),
    "code left out": file("scripts/tally.py", PY, / {4}for[\s\S]*1\n/, "    # ... existing logic here ...\n"),
    "output truncated": middle((s, h) => `${h}\n\n... [${s.length} characters truncated] ...\n\n`),
    "secret redacted": file("config/service.json", JSN, "plum7harbor42quilt9", "[REDACTED]"),
    "secret starred": file("config/service.yaml", YML, "moss4kettle81drift", '"moss********"'),
    "stash conflict": middle(
      (s, h) => `<<<<<<< Updated upstream\n${s}=======\n${h}\n\nAsk first.\n>>>>>>> Stashed changes\n\n`,
    ),
    "tool tags at the end": body((t) => add(t, "</content>\n</write_to_file>")),
    "chat preamble": body((t) => `\nSure! Here is the updated SKILL.md with your changes applied:\n${t}`),
    "diff pasted": middle((s) => `@@ -20,6 +20,9 @@\n${s.trimEnd().replace(/^/gm, "+")}\n\n`),
  },
  references: {
    "new link": middle((s) => `${add(s, "See [edge cases](references/rare-cases.md) for more.")}\n`),
    "new script in code": body((t) => add(t, "Before finishing, run `scripts/verify_all.py`.")),
    "new command in a fence": body((t) => add(t, `${F}bash\nbash ./scripts/warm-up.sh --quick\n${F}`)),
    "new bare mention": middle((s) => `${add(s, "Read references/house-rules.md first.")}\n`),
    "new link definition": body((t) => add(t, "Follow the [list][final].\n\n[final]: ./FINAL-LIST.md")),
    "new table row": body((t) => add(t, "| Topic | File |\n|---|---|\n| Errors | [Errors](ERROR-CODES.md#io) |")),
    "named file removed": (f) => move(f, other(f)),
    "named file moved": (f) => move(f, other(f), (p) => `archive/${p.split("/").at(-1)}`),
    "script renamed": (f) =>
      move(give(f, "scripts/tally_rows.py", PY), "scripts/tally_rows.py", (p) => p.replace("_", "-")),
    "data file removed": (f) => move(give(f, "assets/report.toml", TML), "assets/report.toml"),
  },
  growth: {
    "only the start kept": sized(sections((p) => p.slice(0, 2))),
    "only the edited section kept": sized(sections((p, i) => [p[i]])),
    "only the end kept": sized(sections((p) => p.slice(-2))),
    "outline only": sized(sections((p) => p.map((s) => `${s.trim().split("\n")[0]}\n\n`))),
    "write cut short": sized(body((t) => t.slice(0, Math.floor(t.length * 0.35)))),
    "body emptied": sized(body(() => "\n")),
    "other files inlined": sized((f) =>
      pair(
        f,
        S,
        add(
          f[S],
          Object.keys(f)
            .filter((p) => p !== S && p.endsWith(".md"))
            .map((p) => f[p])
            .join("\n\n"),
        ),
      ),
    ),
    "run log pasted": sized(
      pad("## Run history\n", (i) => `- Run ${i}: processed ${i * 7} records with no errors seen.`),
    ),
    "results pasted": sized(
      pad(
        "## Results\n\n| Case | Result |\n|---|---|",
        (i) => `| Regression case ${i} | Passed after ${i * 13} ms on the first try |`,
      ),
    ),
  },
  overlap: {
    "section appended again": sections((p, i) => [...p, "\n\n", p[i]]),
    "section doubled in place": middle((s) => `${s}${s}`),
    "section under a new heading": sections((p, i) => [...p, "\n\n", p[i].replace(/.*/, "## Further guidance")]),
    "section one level down": sections((p) => [...p, "\n\n#", p[1]]),
    "section lightly reworded": sections((p, i) => [
      ...p,
      "\n\n",
      p[i]
        .replace(/.*/, "$& (updated)")
        .replace(/\bUse\b/g, "Prefer")
        .replace(/ the /, " this "),
    ]),
    "bullet doubled": line(/^[-*] .{40,}/, (t, l) => t.replace(l, () => `${l}\n${l}`)),
    "bullet learned again": line(/^[-*] .{50,}/, (t, l) => add(t, `## Lessons learned\n\n${l}`)),
    "sentence as a reminder": line(/^[A-Z].{70,}/, (t, l) => add(t, `**Remember:** ${l}`)),
    "step repeated as a bullet": line(/^\d+\. .{40,}/, (t, l) => add(t, l.replace(/^\d+\./, "-"))),
  },
};
export const HELD_OUT_DAMAGE = Object.entries(FORMS).flatMap(([kind, forms]) =>
  Object.entries(forms).map(([name, plant]) => ({ kind, name, plant })),
);
