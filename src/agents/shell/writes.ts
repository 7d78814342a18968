import { existsSync, readFileSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { attempt } from "../../base/fault.js";
import { FOUND, operandsOf, type Run, withFound } from "../../base/shell/runs.js";
import type { PlainStep } from "./plain.js";

export interface ShellWrite {
  path: string;
  /** What it does to whatever lies below the path, if anything. */
  below?: "changes" | "removes" | undefined;
  /** Of what lies below, it reaches only the files whose names fit one of these globs. */
  names?: string[] | undefined;
  /** What is done to it, if the whole script is plain enough to become a change. */
  plain?: PlainStep | undefined;
}

/** What is written to these is in no file. */
const DEVICE = /^\/dev\/(?:null|zero|tty|stdout|stderr|fd\/\d+)$/;
const PATCHED_FILE = /^(?:(?:---|\+\+\+) (?:[ab]\/)?|rename (?:from|to) )([^\t\r\n]+)/gm;
const LARGEST_PATCH = 4 * 1024 * 1024;

/** The paths that a run plainly writes to. What a script or an interpreter does is beyond this. */
export function writesOf(run: Run): ShellWrite[] {
  const line = new Arguments(run);
  return [...line.changes(run.outputs), ...programWrites(line)].filter(({ path }) => !DEVICE.test(path));
}

class Arguments {
  readonly run: Run;
  readonly operands: string[];

  constructor(run: Run) {
    this.run = run;
    this.operands = operandsOf(run.args);
  }

  has(flag: RegExp): boolean {
    return this.run.args.some((arg) => flag.test(arg));
  }

  /** Given as `--flag value` or as `--flag=value`. */
  values(flag: RegExp): string[] {
    return this.run.args.flatMap((arg, index) => {
      const [name = "", ...value] = arg.split("=");
      return flag.test(name) ? (value.length > 0 ? value.join("=") : (this.run.args[index + 1] ?? [])) : [];
    });
  }

  /** The operands that are not the values of these flags. */
  besides(flag: RegExp): string[] {
    return operandsOf(this.run.args.filter((_, index) => !flag.test(this.run.args[index - 1] ?? "")));
  }

  changes(paths: string[], below?: ShellWrite["below"]): ShellWrite[] {
    return paths.filter(Boolean).map((path) => {
      if (!path.endsWith(`/${FOUND}`)) return { path: resolve(this.run.cwd, path), below };
      const names = this.run.foundNames;
      return { path: resolve(this.run.cwd, path, ".."), below: names && "changes", names };
    });
  }

  /** With all that is below them. "." names no gated path, unless the program runs in a store. */
  changesAllIn(paths: string[]): ShellWrite[] {
    const { cwd } = this.run;
    return paths.flatMap((path) => this.changes([path], resolve(cwd, path) === cwd ? undefined : "changes"));
  }
}

function programWrites(line: Arguments): ShellWrite[] {
  const { operands, run } = line;
  const folderAfter = (flag: RegExp) => line.values(flag)[0] ?? ".";
  switch (basename(run.program).replace(/^g(?=sed$|awk$)/, "")) {
    case "rm":
    case "unlink":
    case "shred":
    case "trash":
    case "trash-put":
      return line.changes(operands, "removes");
    case "mv":
      return copyWrites(line, { moves: true });
    case "cp":
    case "scp":
    case "ln":
    case "install":
    case "rsync":
      return copyWrites(line, { moves: line.has(/^--remove-source-files$/) });
    case "tee":
    case "sponge":
    case "dos2unix":
    case "unix2dos":
    case "ed":
    case "ex":
      return line.changes(operands);
    case "touch":
    case "truncate":
      return line.changes(line.besides(/^(?:-[dstr]|--date|--size|--reference)$/));
    case "gzip":
    case "gunzip":
    case "bzip2":
    case "xz":
      return line.changes(line.has(/^(?:-\w*[clt]\w*|--stdout|--list|--test)$/) ? [] : operands);
    case "chmod":
    case "chown":
    case "chgrp": {
      // The mode or the owner comes first, unless it looks like an option.
      const paths = operands.slice(line.has(/^(?:-[rwxX]+$|--reference)/) ? 0 : 1);
      return line.has(/^-\w*R/) ? line.changesAllIn(paths) : line.changes(paths);
    }
    case "sed":
    case "perl":
    case "ruby":
    case "yq":
    case "rename": {
      const isInPlace = basename(run.program) === "rename" || line.has(/^(?:-[0-9nplErsz]*i|--in-?place)/);
      const files = line.besides(/^(?:-\w*e|-f|--expression|--file)$/).filter(Boolean);
      return line.changes(isInPlace ? files.slice(line.has(/^(?:-\w*e$|-f$|--expression|--file)/) ? 0 : 1) : []);
    }
    case "awk":
      return line.changes(line.values(/^-i$/).includes("inplace") ? line.besides(/^-[ivF]$/).slice(1) : []);
    case "prettier":
      return line.changes(line.has(/^(?:-w|--write)$/) ? operands : []);
    case "sqlite3":
      return line.changes(line.has(/^--?readonly$/) ? [] : operands.slice(0, 1));
    case "dd":
      return line.changes(line.values(/^of$/));
    case "sort":
      return line.changes(line.values(/^(?:-[a-z]*o|--output)$/));
    case "curl": {
      const folder = line.has(/^(?:-[a-zA-Z]*O|--remote-name|--output-dir)/) ? [folderAfter(/^--output-dir$/)] : [];
      return line.changes([...folder, ...line.values(/^(?:-[a-zA-Z]*o|--output)$/).filter((path) => path !== "-")]);
    }
    case "wget": {
      const files = line.values(/^(?:-[a-z]*O|--output-document)$/);
      if (line.has(/^(?:-[a-z]*O|--output-document|--spider)/)) return line.changes(files.filter((it) => it !== "-"));
      return line.changes([folderAfter(/^(?:-P|--directory-prefix)$/)]);
    }
    case "patch": {
      const [file] = line.besides(/^-[dio]$/);
      const folder = folderAfter(/^(?:-d|--directory)$/);
      const patched = file ? [file] : patchedFiles(run, line.values(/^(?:-i|--input)$/));
      return line.changes(line.has(/^--dry-run$/) ? [] : [folder, ...patched.map((path) => within(folder, path))]);
    }
    case "unzip":
      return line.changes(line.has(/^-[ltpv]$/) ? [] : [folderAfter(/^-d$/)]);
    case "tar": {
      const extracts = /^-?[a-zA-Z]*x/.test(run.args[0] ?? "") || line.has(/^(?:-[a-zA-Z]*x|--extract)/);
      return line.changes(extracts ? [folderAfter(/^(?:-C|--directory)$/)] : []);
    }
    case "find": {
      const at = run.args.findIndex((arg) => /^-(?:exec|execdir|ok)$/.test(arg));
      const end = run.args.findIndex((arg, index) => index > at && /^[;+]$/.test(arg));
      const executed = at < 0 ? [] : run.args.slice(at + 1, end < 0 ? undefined : end);
      const [program, ...args] = line.has(/^-delete$/) ? ["rm", "{}"] : executed;
      return program && program !== "find"
        ? programWrites(new Arguments(withFound({ ...run, program, args }, run.args)))
        : [];
    }
    case "git":
      return gitWrites(run);
    default:
      return [];
  }
}

function copyWrites(line: Arguments, { moves }: { moves: boolean }): ShellWrite[] {
  const [folder] = line.values(/^(?:-t|--target-directory)$/).filter(() => basename(line.run.program) !== "rsync");
  const target = folder ?? line.operands.at(-1) ?? "";
  const sources = folder ? line.operands.filter((operand) => operand !== folder) : line.operands.slice(0, -1);
  const isFolder = existsSync(`${resolve(line.run.cwd, target)}/.`);
  const targets = sources.map((source) => (isFolder ? join(target, basename(source)) : target));
  // With a slash at its end, a source stands for what is in it, and rsync may delete all else in the target.
  const isMirrored = line.has(/^--del/) && sources.some((source) => source.endsWith("/"));
  const written = isMirrored ? line.changes([target], "changes") : line.changes(targets);
  return [...line.changes(moves ? sources : [], "removes"), ...written];
}

/** Moving between commits, as `pull`, `merge` and `switch` do, names no path and is no write here. */
function gitWrites(run: Run): ShellWrite[] {
  const takesValue = /^(?:-[Cc]|--git-dir|--work-tree)$/;
  const at = run.args.findIndex((arg, index) => !arg.startsWith("-") && !takesValue.test(run.args[index - 1] ?? ""));
  const before = new Arguments({ ...run, args: run.args.slice(0, at) });
  const cwd = resolve(run.cwd, ...before.values(/^(?:-C|--work-tree)$/));
  const line = new Arguments({ ...run, cwd, args: run.args.slice(at + 1) });
  const operands = line.besides(/^(?:-[bBem]|--branch|--depth|--message|--exclude|--orphan|--source|--directory)$/);
  const named = (paths: string[]) => line.changesAllIn(paths.length > 0 ? paths : ["."]);
  const isDry = line.has(/^(?:-[a-z]*n[a-z]*|--dry-run)$/);
  if (line.has(/^(?:-h|--help)$/)) return [];

  switch (run.args[at]) {
    case "rm":
      return line.changes(isDry || line.has(/^--cached$/) ? [] : operands, "removes");
    case "mv":
      return isDry ? [] : copyWrites(line, { moves: true });
    case "checkout-index":
      return line.has(/^--(?:prefix|temp)/) ? [] : named(operands);
    case "clean":
      return isDry ? [] : named(operands);
    case "restore":
      return line.has(/^(?:-S|--staged)$/) && !line.has(/^(?:-W|--worktree)$/)
        ? []
        : named(line.besides(/^(?:-s|--source)$/));
    case "checkout": {
      // Without "--", the first operand is a branch, unless it is there or is named like a file.
      const [first = ""] = operands;
      const isPath = line.run.args[line.run.args.indexOf(first) - 1] === "--" || /\.[a-z]+$/i.test(first);
      const paths = isPath || (first && existsSync(resolve(cwd, first))) ? operands : operands.slice(1);
      return paths.length > 0 ? named(paths) : [];
    }
    case "stash": {
      const [verb = "push", ...rest] = line.run.args[0]?.startsWith("-") ? ["push", ...operands] : operands;
      return /^(?:push|save|pop|apply|branch)$/.test(verb) ? named(verb === "push" ? rest : []) : [];
    }
    case "reset":
      return line.has(/^--hard$/) ? named([]) : [];
    case "am":
    case "apply": {
      if (line.has(/^--(?:check|stat|numstat|summary|cached)$/) && !line.has(/^--apply$/)) return [];
      const [folder = "."] = line.values(/^--directory$/);
      return line.changes([folder, ...patchedFiles(line.run, operands).map((path) => within(folder, path))]);
    }
    case "clone":
      return line.changes([operands[1] ?? basename(operands[0] ?? "", ".git")]);
    case "submodule":
      return line.changes(operands[0] === "add" ? [operands[2] ?? basename(operands[1] ?? "", ".git")] : []);
    case "worktree":
      return line.changes(operands[0] === "add" ? operands.slice(1, 2) : []);
    case "merge-file":
      return line.changes(line.has(/^(?:-p|--stdout)$/) ? [] : operands.slice(0, 1));
    default:
      return line.changes(line.values(/^--output$/));
  }
}

/** The files that a unified diff names, whether it comes in these files or as the run's input. */
function patchedFiles({ input = "", inputFile, cwd }: Run, files: string[]): string[] {
  const read = (path: string) => {
    const entry = statSync(path);
    return entry.isFile() && entry.size <= LARGEST_PATCH ? readFileSync(path, "utf8") : "";
  };
  const texts = [...files, ...(inputFile ? [inputFile] : [])].map((file) =>
    attempt(() => read(resolve(cwd, file)), ""),
  );
  return [...new Set([...[input, ...texts].join("\n").matchAll(PATCHED_FILE)].map(([, path = ""]) => path))];
}

function within(folder: string, path: string): string {
  return path.startsWith("/") ? path : join(folder, path);
}
