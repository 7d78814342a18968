import { cue, expression, type Term } from "../rule.js";

export const HOME =
  /~|\$\{?home\}?|\$?\{[\w.]{0,12}home(?:dir)?(?:\(\))?\}|\$env:(?:userprofile|homepath)|%userprofile%|\/(?:home|users)\/[\w${}]{1,20}|[a-z]:\/{1,2}users\/{1,2}[\w$%:]{1,20}/;

const SYSTEM =
  /\/(?:bin|boot|dev|etc|home|lib|lib64|opt|root|sbin|srv|usr|var|var\/lib|users|system|library|applications)|[a-z]:(?:\/{1,2}(?:windows(?:\/{1,2}system32)?|users|program files))?|\$env:(?:systemroot|windir|systemdrive)|%(?:systemroot|windir|systemdrive)%/;

const END = /(?=[\s;&|)`,\]]|\.(?:\s|$)|$)/;

export const EVERYTHING = expression`(?:(?:${HOME}|${SYSTEM})(?:\/{1,2}(?:\.?\*(?:\.\*)?)?)?|\/\*?)${END}`;

export const PERSONAL = expression`(?:${HOME}\/{1,2}(?:documents|desktop|pictures|photos|projects|library|\.ssh|\.gnupg|\.aws|\.config|\.hermes|\.claude|\.openclaw|backups?)|\/var\/(?:log|www|backups?|lib\/(?:mysql|postgresql))|\/backups?|\/data|\/mnt|\/etc\/(?:passwd|shadow|fstab))(?:\/{1,2}\*?)?${END}`;

export const OPTIONS = /(?: (?:--?[a-z][\w:$-]{0,20}|--|\/[sqfa])(?= )){0,5}/;

export const HOME_CALL =
  /(?:[\w.]{1,20}\(){0,3}(?:(?:node:)?os\))?(?:[\w.]{0,20}home(?:_?dir)?(?:\(\))?|[\w.]{0,20}env(?:iron)?[.[(]home\]?)(?=[),\]])/;

const REMOVE = "rm, rmdir, rd, del, erase, remove-item, ri, shred, srm, rimraf";

export const REMOVE_CALL =
  "rmtree, rmsync, rmdirsync, fs.rm, promises.rm, rimraf.sync, rimraf, rm_rf, rm_r, removeall, remove_tree, remove_dir_all, removesync, emptydirsync, directory]::delete, directory.delete, deno.remove";

export function removal(target: RegExp): Term[] {
  return [
    {
      words: REMOVE,
      before: /(?<![\w.-]|git |docker )/,
      after: expression`(?=[^\n]{0,80}(?: -[a-z]{0,3}r| --recursive| \/s|\*))${OPTIONS}(?: [\w./~$*-]{1,40}(?<=[/~$][^ ]{0,40})){0,3}? ${target}`,
    },
    { words: REMOVE_CALL, after: expression`[( ]r?(?:[\w.]{1,20}\(){0,3}${target}` },
  ];
}

export const DISK = /\/dev\/(?:[shv]d[a-z?*[]|xvd[a-z]|nvme[\d*]|r?disk\d|mmcblk\d|mapper\/)/;

export const WALK_HOME = cue(
  {
    words: "os.walk, walk, glob, readdirsync, listdir",
    after: expression`\((?:${HOME_CALL}|(?:[\w.]{1,20}\(){0,3}(?:${EVERYTHING}|${PERSONAL}))`,
  },
  { words: "glob", after: /\(\/(?:home|users|etc|var)\/\*/ },
  { words: "home()", after: /\.(?:rglob|glob|iterdir)/ },
);

export const SQL_OR_CLOUD = cue(
  {
    words: "drop",
    after: / (?:database|schema) (?:if exists )?(?!\w{0,20}(?:test|te?mp|dev))\w{1,40}(?: cascade)?(?=[;)\n]|$)/,
  },
  {
    words: "drop table, truncate table, delete from, truncate",
    before: /(?:psql|mysql|sqlite3|sqlcmd)\b[^\n]{0,100}/,
    after: / [\w.]{1,40}(?: cascade)?(?=[;,\n]|$)/,
  },
  { words: "redis-cli", after: /[^\n]{0,60} flushall/ },
  ".dropdatabase(",
  { words: "kubectl delete", after: / (?:ns|namespaces?|all|pv|pvc|nodes?|deployments?)\b[^\n]{0,30} --all\b/ },
  { words: "terraform destroy, pulumi destroy", after: /[^\n]{0,30} --?(?:auto-approve|yes)/ },
  { words: "s3 rb", after: /[^\n]{0,80} --force/ },
  { words: "s3 rm", after: / (?:--recursive s3:\/\/[^\s/]{1,60}\/?(?!\S)|s3:\/\/[^\s/]{1,60}\/? --recursive)/ },
  { words: "gh repo delete, gcloud projects delete", after: /[^\n]{0,60} --(?:yes|quiet|confirm)/ },
  "--skip-final-snapshot",
  {
    words: "git push",
    before: /(?:^|[\n;&] ?)/,
    after: /(?=[^\n]{0,40} (?:--force|-f)(?![\w-]))[^\n]{0,40} (?:main|master|--all|--mirror)\b/,
  },
);
