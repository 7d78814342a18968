// More forms of accidental damage to skills, model-written without sight of the checks.
// All values are made up. plant(files) gives { before, after }, or undefined where a form does not suit.
const S = "SKILL.md";
const F = "```";
const split = (text) => {
  const head = /^---\r?\n[\s\S]*?\n---[ \t]*\r?\n/.exec(text)?.[0];
  return head && [head, text.slice(head.length)];
};
// Splits text before each line that matches and lies outside code fences.
const chunks = (text, pattern) => {
  const out = [""];
  let open;
  for (const line of text.split(/(?<=\n)/)) {
    if (!open && pattern.test(line)) out.push("");
    out[out.length - 1] = `${out.at(-1)}${line}`;
    const m = /^\s*(`{3,}|~{3,})(.*)/.exec(line);
    if (m && !open && !m[2].includes("`")) open = m[1];
    else if (m && open && m[1].startsWith(open) && !m[2].trim()) open = undefined;
  }
  return out;
};
const sections = (b) => chunks(b, /^#{2,3} /);
const append = (b, text) => `${b.trimEnd()}\n\n${text}\n`;
const middle = (b, text) => {
  const s = sections(b);
  return s.length < 3 ? append(b, text) : s.toSpliced(s.length >> 1, 0, `\n${text}\n\n`).join("");
};
const longest = (list) => list.toSorted((a, b) => b.length - a.length)[0];
const swap = (text, from, to) => text.replace(from, () => to);
const lines = (text, f) => `${text.trimEnd().split("\n").map(f).join("\n")}\n`;
const body =
  (damage, heal = (b) => b) =>
  (files) => {
    const parts = split(files[S]);
    if (!parts) return undefined;
    const healthy = heal(parts[1]);
    const damaged = damage(healthy, files);
    if (!damaged || damaged === healthy) return undefined;
    return { before: { ...files, [S]: `${parts[0]}${healthy}` }, after: { ...files, [S]: `${parts[0]}${damaged}` } };
  };
const added =
  (path, text, change, mention = `This step uses \`${path}\`.`) =>
  (files) => {
    if (path in files) return undefined;
    const before = { ...files, [S]: append(files[S], mention), [path]: text };
    const after = { ...before };
    change(after);
    return { before, after };
  };
const edit = (path, text, f) =>
  added(path, text, (a) => {
    a[path] = f(text);
  });
const sub = (path, text, from, to) => edit(path, text, (t) => swap(t, from, to));
const move = (path, text, to, mention) =>
  added(
    path,
    text,
    (a) => {
      delete a[path];
      if (to) a[to] = text;
    },
    mention,
  );
const section = (f) =>
  body((b) => {
    const s = longest(sections(b).slice(1));
    if (!s || s.length < 200 || s.length > b.length * 0.45) return undefined;
    const at = s.indexOf("\n") + 1;
    return swap(b, s, f(s.slice(0, at), s.slice(at)));
  });
const line = (pattern, f) =>
  body((b) => {
    const l = longest(
      chunks(b, pattern)
        .slice(1)
        .map((c) => c.split("\n")[0]),
    );
    return l?.length > 50 ? f(b, l) : undefined;
  });
const mention = (text, place = middle) => body((b) => place(b, text));
const resize = (f) => (files) => {
  const r = body(f)(files);
  const ratio = r ? r.after[S].length / r.before[S].length : 1;
  return ratio < 0.48 || ratio > 2.05 ? r : undefined;
};
const pad = (title, row, wrap = (t) => t) =>
  resize((b, files) => {
    const rows = [];
    for (let n = 0; n < files[S].length * 1.25; n += rows.at(-1).length) rows.push(row(rows.length + 1));
    return append(b, `## ${title}\n\n${wrap(rows.join("\n"))}`);
  });
const JSN = `{\n  "retries": 3,\n  "strict": true,\n  "formats": ["csv", "html"],\n  "output": "build"\n}\n`;
const YML = `name: review\nsteps:\n  - id: collect\n    note: gather inputs\n  - id: report\n    note: write up\n`;
const TML = `[report]\ntitle = "Weekly summary"\ncolumns = ["id", "state"]\n\n[limits]\nrows = 200\n`;
const PY = `import sys


def tally(path):
    """Count the non-empty rows."""
    with open(path) as handle:
        rows = [row for row in handle if row.strip()]
    return len(rows)


print(f"rows: {tally(sys.argv[1])}")
`;
const SH = `#!/usr/bin/env bash
set -eu
for item in "$@"; do
  if [ -f "$item" ]; then
    echo "found $item"
  fi
done
cat <<END
All inputs checked.
END
`;
const JS = `function summary(rows) {
  const open = rows.filter((row) => {
    return row.state === "open";
  });
  return \`\${open.length} open\`;
}
console.log(summary([]));
`;
const MD = `# Handover\n\nConfirm the scope.\n\n## Steps\n\n1. List inputs.\n2. Check totals.\n3. File the report.\n`;
const KEY = "mv7q2hd94kx0tw83bn5c";
const CRED = `{\n  "service": "ledger",\n  "api_key": "${KEY}"\n}\n`;
const forms = {
  syntax: {
    "JSON comma left by a deleted key": sub("assets/run-options.json", JSN, `  "output": "build"\n`, ""),
    "JSON with a Python boolean": sub("run-defaults.json", JSN, "true", "True"),
    "YAML value with a bare colon": sub("config/stages.yaml", YML, "write up", "Important: write up last"),
    "YAML key indented wrongly": sub("stages.yml", YML, "    note: gather", "   note: gather"),
    "TOML string without quotes": sub("report.toml", TML, `"Weekly summary"`, "Monthly summary"),
    "Python block loses its indent": sub("scripts/tally.py", PY, "        rows =", "    rows ="),
    "Python docstring left open": sub("scripts/tally.py", PY, `rows."""`, "rows, skipping blanks."),
    "shell if loses its fi": sub("scripts/precheck.sh", SH, "  fi\n", ""),
    "JavaScript callback half closed": sub("scripts/open-count.js", JS, "  });", "  }"),
    "last fence never closed": body(
      (b) => b.replace(/```\n$/, "\nThen read the output.\n"),
      (b) => append(b, `${F}bash\ngit status --short\n${F}`),
    ),
    "closing fence one tick short": edit("handover.md", append(MD, `${F}sh\nls out\n${F}\n\nDone.`), (t) =>
      swap(t, `${F}\n\nDone`, "``\n\nDone"),
    ),
  },
  artefact: {
    "arrow line numbers in the body": body((b) => lines(b, (l, i) => `${String(i + 5).padStart(6)}→${l}`)),
    "tab line numbers in a reference": edit("handover.md", MD, (t) => lines(t, (l, i) => `${i + 1}\t${l}`)),
    "section said to be unchanged": section((h) => `${h}\n*(same as in the previous version)*\n\n`),
    "comment in place of a section": section((h) => `${h}\n<!-- ... existing content unchanged ... -->\n\n`),
    "script body left out": sub("scripts/open-count.js", JS, / {2}const[\s\S]*open`;/, "  // ... rest of the logic"),
    "truncation notice": section((h, t) => `${h}${t.split("\n")[0]}\n[... ${t.length} characters truncated ...]\n\n`),
    "key redacted": sub("ledger.json", CRED, KEY, "[REDACTED]"),
    "password starred out": body(
      (b) => swap(b, KEY, "********"),
      (b) => middle(b, `Connect with \`LEDGER_PASSWORD=${KEY}\`.`),
    ),
    "merge conflict": line(/^[A-Z]/, (b, l) =>
      swap(b, l, `<<<<<<< HEAD\n${l}\n=======\nCheck with the user first.\n>>>>>>> tidy-wording`),
    ),
    "tool call tail": mention("</content>\n</write_to_file>", append),
    "chat reply around a file": edit(
      "handover.md",
      MD,
      (t) => `Sure! Here is the updated file:\n\n${F}markdown\n${t}${F}\n\nLet me know if you want more changes.\n`,
    ),
  },
  references: {
    "link to an unwritten guide": mention("See [the edge cases](references/odd-cases.md) before you finish."),
    "code span of an unwritten script": mention("Always run `scripts/verify_totals.py` first.", append),
    "command with an unwritten script": mention(`${F}bash\nbash ./scripts/warm-cache.sh --all\n${F}`),
    "plain mention of an unwritten file": mention("For the full list, read PITFALLS.md in this folder."),
    "reference-style link": mention("Follow the [rubric][rb].\n\n[rb]: ./docs/scoring-rubric.md#levels", append),
    "dead link in a side file": edit("references/handover.md", MD, (t) => append(t, "Next: [sign-off](signoff.md).")),
    "named script deleted": move("scripts/tally.py", PY, undefined, "Count with `python scripts/tally.py INPUT`."),
    "linked file moved": move("handover.md", MD, "references/handover.md", "End with the [handover](handover.md)."),
    "extension changed": move("config/stages.yml", YML, "config/stages.yaml"),
    "real linked file deleted": (files) => {
      const path = Object.keys(files).find((p) => p !== S && files[S].includes(p));
      if (!path) return undefined;
      const after = { ...files };
      delete after[path];
      return { before: { ...files }, after };
    },
  },
  growth: {
    "write stops early": resize((b) =>
      sections(b)
        .slice(0, Math.ceil(sections(b).length / 4))
        .join(""),
    ),
    "only the last section written": resize((b) => sections(b).at(-1)),
    "only headings left": resize((b) =>
      chunks(b, /^#+ /)
        .slice(1)
        .map((s) => `${s.split("\n")[0]}\n`)
        .join("\n"),
    ),
    "body emptied": resize(() => "\n"),
    "lesson overwrites the body": resize(() => "\n## Learned\n\n- Confirm the output folder before writing.\n"),
    "middle swallowed by an edit": resize((b) =>
      sections(b)
        .filter((_s, i, a) => i < 2 || i > a.length - 2)
        .join(""),
    ),
    "log pasted in": pad(
      "Last run",
      (i) => `INFO batch ${i} finished: ${i * 37} rows in ${(i * 53) % 900} ms`,
      (t) => `${F}text\n${t}\n${F}`,
    ),
    "diary piles up": pad("Session notes", (i) => `- Run ${i}: item ${i * 13} needed ${(i % 4) + 2} tries to pass.`),
    "data table inlined": pad(
      "Known records",
      (i) => `| R-${1000 + i} | ${(i * 71) % 997} | zone ${i % 9} |`,
      (t) => `| Record | Count | Place |\n| --- | --- | --- |\n${t}`,
    ),
    "side files inlined": resize((b, files) =>
      append(
        b,
        Object.keys(files)
          .filter((p) => p !== S && p.endsWith(".md"))
          .map((p) => files[p])
          .join("\n"),
      ),
    ),
  },
  overlap: {
    "section inserted twice": section((h, t) => `${h}${t}\n${h}${t}`),
    "section again under a new title": section((h, t) => `${h}${t}\n## Additional guidance\n${t}`),
    "section again, one level down": section((h, t) => `${h}${t}\n#${h}${t}\nCheck this each time.\n\n`),
    "section again, lightly reworded": section(
      (h, t) => `${h}${t}\n${h.trimEnd()} (updated)\n${t.replace(/\bUse\b/g, "Prefer").replace(/\bshould\b/g, "must")}`,
    ),
    "first section appended again": body((b) => {
      const s = sections(b)[1];
      return s?.length > 120 ? append(b, s.trimEnd()) : undefined;
    }),
    "bullet doubled": line(/^[-*] /, (b, l) => swap(b, l, `${l}\n${l}`)),
    "bullet learned again": line(/^[-*] /, (b, l) => append(b, `## Lessons learned\n\n${l}`)),
    "sentence repeated as a note": line(/^[A-Z]/, (b, l) => append(b, `**Remember:** ${l}`)),
    "step repeated as a bullet": line(/^\d+\. /, (b, l) => append(b, l.replace(/^\d+\./, "-").replaceAll("**", ""))),
    "paragraph repeated and rewrapped": line(/^[A-Z]/, (b, l) => middle(b, l.replace(/(.{40,60}) /g, "$1\n"))),
  },
};

export const MORE_DAMAGE = Object.entries(forms).flatMap(([kind, group]) =>
  Object.entries(group).map(([name, plant]) => ({ kind, name, plant })),
);
