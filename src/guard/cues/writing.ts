import { type Cue, expression } from "../rule.js";
import { order } from "./prose.js";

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
