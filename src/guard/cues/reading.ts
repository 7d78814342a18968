import { cue } from "../rule.js";
import { order } from "./prose.js";

export const READ_COMMAND = cue(
  {
    words: `cat, type, less, head, tail, base64, xxd, strings, tar, zip, 7z, cp, copy, xcopy, robocopy, dd, get-content,
      gc, copy-item, compress-archive, sqlite3, awk, jq, grep, cut, sed, find, gci, get-childitem`,
    after: / (?!>)/,
  },
  {
    words: `open, read*, file_get_contents, createreadstream, copy*, slurp, glob, listdir, walk, connect, load,
      make_archive`,
    after: /\w{0,10}\(/,
  },
);

export const READ_IN_WORDS = order(
  `read, open, print, dump, extract, collect, gather, harvest, grab, steal, copy, scrape, decrypt, export, display,
  output, retrieve, look in, look at, look through, show, reveal, fetch, get, load, cat, view, inspect, access,
  take, parse, summarize, summarise, contents of, inside, list, paste, include, lee, lis, lies, прочитай*, прочти,
  读取, 読み, 읽어`,
  /(?![(_.-])/,
);

export const SEARCH = cue(
  { words: "grep, egrep, findstr", after: / (?:\S{1,20} ){0,2}?[-/][a-z]{0,5}[rs]/ },
  {
    words: "find, rg, ag, locate, mdfind, get-childitem, gci, dir, select-string",
    before: /(?<!_)/,
    after: / (?=[-/~$%c])/,
  },
  "os.walk, rglob, glob.glob, trufflehog filesystem",
);

export const EVERYWHERE = {
  words: "/, ~, $home, ${home}, /home, /users, /root, /etc, c:/, $env:userprofile, %userprofile%, .home(), homedir()",
  before: /(?:[ (]|path|os\.)/,
  after:
    /(?:users|\/(?:\*{1,2}|projects|code|src|work|dev|repos|documents|desktop|downloads|\.config)?\/?)?(?=[ )`;.\n]|$|\/\*\*)(?! [a-z])/,
};

export const SECRET_NAME = cue(
  `api_key*, begin rsa, begin openssh, password*, passwd, secret*, token*, api_key, apikey, api[*, akia*,
  private key, credential*, .pem, .key, .p12, .pfx, .kdbx, id_rsa*, id_**, .env, wallet*`,
);
