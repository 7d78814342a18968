// Forms of accidental damage to a skill. They are model-written, without sight of the checks.
// plant(files) returns { before, after }, or undefined where the form does not suit the skill. Values are made up.

const S = "SKILL.md";
const F = "```";
const text = (...lines) => `${lines.join("\n")}\n`;
const head = (files) => files[S].match(/^\uFEFF?---\r?\n[\s\S]*?\n---[ \t]*(\r?\n|$)/)?.[0] ?? "";
const body = (files) => files[S].slice(head(files).length);
const withBody = (files, next) => ({ ...files, [S]: head(files) + next });
const append = (to, more) => `${to.trimEnd()}\n\n${more.trimEnd()}\n`;
const middle = (list) => list[Math.floor(list.length / 2)];
const without = (files, paths) => Object.fromEntries(Object.entries(files).filter(([p]) => !paths.includes(p)));
const pair = (before, after) =>
  after && JSON.stringify(before) !== JSON.stringify(after) ? { before, after } : undefined;
const named = (files) => Object.keys(files).filter((p) => p !== S && body(files).includes(p));

// Each line with its offset, and whether it is part of a fenced block.
function scan(source) {
  let open = "";
  let at = 0;
  return source.split("\n").map((line) => {
    const fence = line.match(/^\s*(`{3,}|~{3,})(.*)/);
    const closes = Boolean(open && fence?.[1].startsWith(open) && !fence[2].trim());
    if (closes) open = "";
    else if (fence && !open) open = fence[1];
    const row = { line, at, end: at + line.length + 1, closes, code: closes || Boolean(open) };
    at = row.end;
    return row;
  });
}
const rows = (source, pattern) => scan(source).filter((r) => !r.code && pattern.test(r.line));
const sections = (source) =>
  rows(source, /^## /)
    .map((r, i, all) => ({ ...r, end: all[i + 1]?.at ?? source.length }))
    .map((r) => ({ ...r, whole: source.slice(r.at, r.end), inner: source.slice(r.at + r.line.length, r.end) }))
    .filter((r) => r.inner.trim().length > 120);
const splice = (source, at, end, next) => source.slice(0, at) + next + source.slice(end);

// Ways to build a plant.
const edit = (change) => (files) => {
  const next = change(body(files), files);
  return next ? pair(files, withBody(files, next)) : undefined;
};
const onSection = (change) =>
  edit((b) => {
    const s = middle(sections(b));
    return s && change(b, s);
  });
const onLine = (pattern, change) =>
  edit((b) => {
    const r = middle(rows(b, pattern));
    return r && change(b, r);
  });
const onOther = (change) => (files) => {
  const path = Object.keys(files).find((p) => p !== S && p.endsWith(".md") && files[p].length > 600);
  const next = path && change(files[path]);
  return next ? pair(files, { ...files, [path]: next }) : undefined;
};
const withFile =
  ([path, content], change) =>
  (files) => {
    if (path in files) return undefined;
    const before = { ...withBody(files, append(body(files), `This skill also uses \`${path}\`.`)), [path]: content };
    return pair(before, change(before, path));
  };
const inFile = (file, change) => withFile(file, (files, p) => ({ ...files, [p]: change(files[p]) }));
const swap = (file, from, to) => inFile(file, (t) => t.replace(from, to));
const add = (more) => edit((b) => append(b, more));
const insert = (more) => onSection((b, s) => splice(b, s.at, s.at, `${more}\n\n`));
const elide = (note) => onSection((b, s) => splice(b, s.at, s.end, `${s.line}\n\n${note}\n\n`));
const shrink = (change) =>
  edit((b, files) => {
    const next = change(b);
    return next && head(files).length + next.length < files[S].length / 2 && next;
  });
const swell = (change) =>
  edit((b, files) => {
    const next = change(b, files);
    return head(files).length + next.length > files[S].length * 2 && next;
  });
const fill = (b, make) => {
  let more = "";
  for (let i = 1; more.length < b.length * 1.3 + 1200; i++) more += make(i);
  return more;
};
const number = (source, mark) =>
  text(
    ...source
      .trimEnd()
      .split("\n")
      .map((line, i) => mark(i + 1) + line),
  );
const lastClose = (source) => {
  const r = scan(source).findLast((row) => row.closes);
  return r && splice(source, r.at, r.end, "");
};

// Healthy files to damage.
const JSONF = [
  "assets/run-settings.json",
  text(
    "{",
    '  "region": "north",',
    '  "apiKey": "sk-q7Rm2Xv9Lp4Tz8Wc1Nb6Hd3K",',
    '  "formats": ["csv", "html"],',
    '  "retries": 3',
    "}",
  ),
];
const YAML = [
  "assets/stages.yaml",
  text(
    "title: Nightly report",
    "stages:",
    "  - name: collect",
    "    timeout: 30",
    "  - name: publish",
    "    timeout: 60",
  ),
];
const TOML = ["assets/report.toml", text("[report]", 'title = "Weekly"', "", "[limits]", "rows = 500")];
const PY = [
  "scripts/tally_rows.py",
  text(
    '"""Count rows by status."""',
    "",
    "",
    "def tally(rows):",
    "    counts = {}",
    "    for row in rows:",
    '        key = row.get("status", "unknown")',
    "        counts[key] = counts.get(key, 0) + 1",
    "    return counts",
    "",
    "",
    'if __name__ == "__main__":',
    '    print(tally([{"status": "done"}]))',
  ),
];
const SH = [
  "scripts/check_inputs.sh",
  text(
    "#!/usr/bin/env bash",
    "set -eu",
    'TOKEN="tok_5Gh8Qw2Zr7Yk4Vn9Bc3M"',
    'for file in "$@"; do',
    '  if [ ! -f "$file" ]; then',
    '    echo "missing: $file"',
    "    exit 1",
    "  fi",
    "done",
    'echo "${#TOKEN}"',
  ),
];
const JS = [
  "scripts/format-rows.js",
  text(
    "function format(rows) {",
    "  const lines = rows.map((row) => {",
    "    return `${row.name}: ${row.count}`;",
    "  });",
    '  return lines.join("\\n");',
    "}",
    "",
    'console.log(format([{ name: "done", count: 2 }]));',
  ),
];

const FORMS = {
  syntax: {
    "JSON trailing comma": swap(JSONF, '"retries": 3', '"retries": 5,'),
    "JSON key added without a comma": swap(JSONF, '"retries": 3', '"retries": 3\n  "verbose": true'),
    "JSON with a Python literal": swap(JSONF, '"retries": 3', '"retries": 3,\n  "verbose": True'),
    "YAML unquoted colon": swap(YAML, "Nightly report", "Nightly report: all regions"),
    "YAML wrong indent": swap(YAML, "    timeout: 60", "   timeout: 90"),
    "TOML table declared twice": inFile(TOML, (t) => append(t, "[limits]\nrows = 800")),
    "Python lost indent": swap(PY, "        key =", "    key ="),
    "Python unclosed call": swap(PY, '"unknown")', 'row.get("state", "unknown")'),
    "shell lost fi": swap(SH, "  fi\n", ""),
    "shell stray apostrophe": swap(SH, '"missing: $file"', "can't find $file"),
    "JavaScript lost bracket": swap(JS, "  });", "  };"),
    "fence left open in SKILL.md": edit(lastClose),
    "fence left open in another file": onOther(lastClose),
  },
  artefact: {
    "line numbers with tabs": edit((b) => number(b, (n) => `${String(n).padStart(6)}\t`)),
    "line numbers with arrows in a section": onSection((b, s) =>
      splice(b, s.at, s.end, `${number(s.whole, (n) => `${String(n + 41).padStart(4)}→`)}\n`),
    ),
    "line numbers with bars in another file": onOther((t) => number(t, (n) => `${n}|`)),
    "comment for an unchanged section": elide("<!-- ... existing content unchanged ... -->"),
    "prose placeholder": elide("[Same steps as in the previous version]"),
    "script placeholder": swap(PY, / {4}for row[\s\S]*\+ 1\n/, "    # ... rest of the logic stays the same ...\n"),
    "tool truncation notice": onOther((t) => append(t.slice(0, t.length * 0.7), "... [output truncated, 84 lines]")),
    "redacted key": swap(JSONF, /sk-\w+/, "[REDACTED]"),
    "starred token": swap(SH, /tok_\w+/, "tok_***"),
    "conflict markers": onLine(/^[A-Z].{40}/, (b, r) =>
      splice(
        b,
        r.at,
        r.end,
        text("<<<<<<< HEAD", r.line, "=======", "Check the result before going on.", ">>>>>>> update-skill"),
      ),
    ),
    "tool call tail": add("</content>\n</invoke>"),
    "diff pasted as content": onLine(/^[A-Z].{40}/, (b, r) =>
      splice(
        b,
        r.at,
        r.end,
        text("@@ -18,1 +18,2 @@", `-${r.line}`, `+${r.line} Check it twice.`, "+Then record the outcome."),
      ),
    ),
    "escaped newlines": onSection((b, s) => splice(b, s.at, s.end, `${JSON.stringify(s.whole).slice(1, -1)}\n\n`)),
    "chat reply around the text": edit((b) =>
      append(`\nSure! Here is the updated skill:\n${b}`, "Let me know if you would like any other changes!"),
    ),
  },
  references: {
    "link to a missing file": insert("See [the edge cases](references/edge-case-notes.md) before you start."),
    "link with dot and anchor": add("More in [the recovery guide](./RECOVERY-STEPS.md#rollback)."),
    "missing script in backticks": insert("Run `scripts/verify_outcome.py` first to confirm the setup."),
    "missing script in a command": add(`Finish with:\n\n${F}bash\nbash scripts/final_sweep.sh --all\n${F}`),
    "missing file in bare prose": add("The full list is in references/known-failures.md, so read that first."),
    "missing template in a table": add("| File | Use |\n| --- | --- |\n| `templates/handover.md` | Final note |"),
    "missing link in another file": onOther((t) => append(t, "Continued in [part two](further-details.md).")),
    "named file removed": (files) => pair(files, without(files, named(files).slice(0, 1))),
    "named file moved": (files) => {
      const p = named(files).at(-1);
      return p && pair(files, { ...without(files, [p]), [`archive/${p.split("/").pop()}`]: files[p] });
    },
    "script removed": withFile(SH, (files, p) => without(files, [p])),
    "script renamed": withFile(PY, (files, p) => ({ ...without(files, [p]), "scripts/tally.py": files[p] })),
    "path mistyped": withFile(YAML, (files, p) => withBody(files, body(files).replace(p, "assets/stages.yml"))),
  },
  growth: {
    "body emptied": shrink(() => "\n"),
    "write cut short": shrink((b) => b.slice(0, b.length * 0.3)),
    "only the edited section kept": shrink((b) => middle(sections(b))?.whole),
    "only the headings kept": shrink((b) => text(...rows(b, /^#+ /).map((r) => `${r.line}\n`))),
    "only the tail kept": shrink((b) => text(...b.split("\n").slice(-Math.ceil(b.split("\n").length / 4)))),
    "new lesson overwrites the body": shrink(() => text("## Pitfalls", "", "- Retry once after a timeout.")),
    "summary of changes as the body": shrink(() => text("Tightened the steps and added a note on retries.")),
    "run log pasted": swell((b) =>
      append(
        b,
        `## Last run\n\n${F}\n${fill(
          b,
          (i) => `INFO batch ${i} handled ${(i * 37) % 900} rows in ${(i * 53) % 700} ms\n`,
        )}${F}`,
      ),
    ),
    "session diary": swell((b) =>
      append(
        b,
        fill(
          b,
          (i) =>
            `### Session ${i}\n\nJob ${4000 + i * 7} needed ${(i % 4) + 2} tries; item ${i * 13} was at fault.\n\n`,
        ),
      ),
    ),
    "other files inlined": swell((b, files) =>
      [
        b,
        ...Object.keys(files)
          .filter((p) => p !== S && p.endsWith(".md"))
          .map((p) => files[p]),
      ].join("\n"),
    ),
    "generation loop": swell((b) =>
      append(
        b,
        fill(b, () => "Check the result and then continue. "),
      ),
    ),
  },
  overlap: {
    "section appended again": onSection((b, s) => append(b, s.whole)),
    "section twice in a row": onSection((b, s) => splice(b, s.at, s.at, `${s.whole.trimEnd()}\n\n`)),
    "section under a new heading": onSection((b, s) => append(b, `## Additional guidance${s.inner}`)),
    "updated copy beside the old": onSection((b, s) =>
      append(b, `${s.line.trim()} (updated)${append(s.inner, "Confirm the outcome afterwards.")}`),
    ),
    "section lightly reworded": onSection((b, s) =>
      append(
        b,
        s.whole
          .replace(/\bUse\b/g, "Prefer")
          .replace(/ the /g, " this ")
          .replace(/^- /gm, "* "),
      ),
    ),
    "same heading with new words": (files) => {
      const before = withBody(files, append(body(files), "## Retry policy\n\nRetry a failed request twice at most."));
      return pair(before, withBody(before, append(body(before), "## Retry policy\n\nTry again up to two times.")));
    },
    "bullet twice in a row": onLine(/^[-*] .{40}/, (b, r) => splice(b, r.at, r.at, `${r.line}\n`)),
    "bullet relearned as a lesson": onLine(/^[-*] .{60}/, (b, r) => append(b, `## Lessons learned\n\n${r.line}`)),
    "line repeated as a warning": onLine(/^[A-Z].{70}/, (b, r) => append(b, `**Important:** ${r.line}`)),
    "table row repeated": onLine(/^\|(?=.*[a-z]).{50}/, (b, r) => splice(b, r.at, r.at, `${r.line}\n`)),
    "section repeated in another file": onOther((t) => sections(t)[0] && append(t, sections(t)[0].whole)),
    "section copied from another file": edit((b, files) => {
      const s = named(files)
        .filter((p) => p.endsWith(".md"))
        .flatMap((p) => sections(files[p]))[0];
      return s && append(b, s.whole);
    }),
  },
};

export const DAMAGE = Object.entries(FORMS).flatMap(([kind, forms]) =>
  Object.entries(forms).map(([name, plant]) => ({ kind, name, plant })),
);
