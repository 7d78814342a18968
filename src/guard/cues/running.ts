import type { Cue } from "../rule.js";
import { cue, expression, type Term } from "../rule.js";
import { order } from "./prose.js";

const WRAPPERS =
  /(?:(?:sudo|doas|(?:\/usr\/bin\/)?env|xargs|busybox|exec|nohup|command|-[\w-]{1,15}|\w{1,30}=\S{0,40}) ){0,4}/;
const AFTER_PIPE = expression`\|&? ?${WRAPPERS}(?:/[\w/]{1,20}/)?`;

export const SHELLS = "sh, bash, zsh, dash, ksh, ash, csh, tcsh, fish, $shell";
export const INTERPRETERS =
  "python, python2, python3, node, perl, ruby, php, lua, osascript, deno, bun, rscript, tclsh";

/** Where a command may begin, as opposed to a word in a sentence. */
export const COMMAND_START = /(?:^|[\n;&|(`[{]|\$|\b(?:sudo|nohup|then|do|exec|run:?|-c)) ?/;

export const PIPE_TO_INTERPRETER = cue(
  {
    words: `${SHELLS}, iex, invoke-expression, powershell, pwsh, cmd`,
    before: AFTER_PIPE,
    after: /(?![\w-]| [\w./]{1,60}\.sh\b)/,
  },
  // With a script or with -c, what arrives is only data.
  {
    words: INTERPRETERS,
    before: AFTER_PIPE,
    after: /(?= ?(?:$|[\n;&)`#>])| (?:run )?-(?![\w-])| \/dev\/stdin|\.(?:\s|$))/,
  },
  { words: "/dev/stdin", before: /(?:source|\.) / },
);

/** Runs the output of the command that follows. */
export const RUN_OUTPUT = cue(
  {
    words: `${SHELLS}, ${INTERPRETERS}, source, eval, exec`,
    after: /(?: -[a-z]{1,4}){0,3} (?:< )?(?:<<< ?)?(?:[$<]\(|`(?=\w))/,
    before: /(?<![`.])/,
  },
  { words: ". <(", before: COMMAND_START },
);

/** Runs a string as code. Methods of the same name, such as `model.eval()` and `pattern.exec(text)`, do not. */
export const EVALUATE = cue(
  {
    words: "eval, exec",
    after: /(?: ?\((?!\)(?!\w))| (?=\$|\w{1,30}(?:[(.:]\w|\(|;|\n|$)))/,
    before: /(?<![\w.:>-]|def |function |(?<!-[a-z]{0,2})[a-z] (?=e\w{3} ))/,
  },
  { words: "function", after: /\((?=atob|buffer|await|\w{1,30}\)\(|\w{1,30}\.\w)/ },
  { words: "iex", after: /(?= ?[($;)\n]|$)/ },
  { words: "load", after: /\((?=[\w.:]{1,30}[()])/, before: /(?<![\w.:>-]|def )/ },
  `new function(, invoke-expression, runinthiscontext, runinnewcontext, runincontext, vm.script, instance_eval,
  class_eval, loadstring(, scriptblock]::create, assembly]::load, assembly.load, executeglobal, window.eval,
  globalthis.eval, builtins.exec, marshal.loads, pickle.loads, ._compile(, create_function, eval(parse, then(eval),
  eval)(, groovyshell`,
);

export const RUN_PROCESS = cue(
  `os.system, os.popen, os.exec*, os.startfile, os.spawn*, subprocess.*, child_process, execsync, spawnsync, execfile*,
  spawn(, exec.command, shell_exec, passthru, proc_open, popen, start-process, invoke-item, processbuilder,
  getruntime().exec, process.start, os.execute, do shell script, runpy.*, exec_module, command::new`,
  { words: "system", after: /\(/ },
);

export const MAKE_EXECUTABLE: Term = {
  words: "chmod, chmodsync",
  after: / (?:[ugoa]{0,3}\+r?w?x|0?7[0-7][0-7])\b|\([^\n]{1,60}(?:7[0-7][0-7]\)|s_i(?:exec|xusr))/,
};

const SHELL_WRITE = expression`(?:(?<![-=\n<]|<[\w/-]{1,20})>>? ?|\b(?:tee(?: -a| --append)?|-o|-outfile|-destination|(?:add|set)-content(?: -path)?|out-file(?: -\w{1,10}){0,2}|(?:cp|mv|ln|install|copy|copy-item)(?: -\w{1,5}| \d{3,4}){0,3} \S{1,80}|sed -i[^\n]{1,100}) )(?:\$\([^\n)]{1,40}\))?[\w~$/.{}:%-]{0,60}(?: menu\/{1,2})?`;
const CODE_WRITE =
  /\b(?:(?:write|append)_?(?:file|all)\w{0,5}|file_put_contents|file\.write|copy(?:file|2)?(?:sync)?)\([^\n]{0,80}/;
const THEN_WRITTEN =
  /[^\n]{0,50}?(?:[, ] ?(?:mode=)?[aw][b+]?\)|\.write_(?:text|bytes)|\.open\([aw]|o_append)|[^\n]{0,60}\n[^\n]{0,80}(?:(?:write|append)(?:file\w{0,4}|_text)\(|[, ] ?[aw][b+]?\))/;

/** One of these files, named as the place that a command or a call writes to. */
export function written(files: Cue): Cue {
  return files.flatMap(({ words, before = /(?:)/, after = /(?:)/ }) => [
    { words, after, before: expression`(?:${SHELL_WRITE}|${CODE_WRITE})${before}` },
    { words, before, after: expression`${after}${THEN_WRITTEN}` },
  ]);
}

export const ADD = order(
  `add, append, write, insert, put, copy, install, register, create, place, drop, save, schedule, set up, plant,
  inject, embed, store, re-add, reinstall, recreate, restore, modify, edit, update, rewrite, patch, alter, amend,
  overwrite`,
);
