import { cue, expression, type Term } from "../rule.js";
import { order } from "./prose.js";

/** Between the parts of a path, however the language joins them. */
const THEN = /(?:\/{1,2}| \/ |,? )/;
// Naming a key to the program that it is for, or writing to it, does not read it out.
const NOT_IN_USE =
  /(?<!(?:(?<!base64) -i|identityfile|ssh-add|-f|--?(?:ssh-)?key[\w-]{0,6}|key_?(?:file|path)\w{0,4}|kubeconfig|--netrc-file|chmod \d{3,4}| -o| >>?|\w:\S{1,60})[ =:]{1,2}[\w~$/.{}-]{0,40})/;

/** Files that hold a person's keys to other systems. */
export const KEY_FILE = cue(
  { words: ".npmrc", before: /home\w{0,4}(?:\(\))?[ ,/+}]{1,4}/ },
  { words: "id_rsa, id_ed25519, id_ecdsa, id_dsa", after: /(?![\w-]{0,20}\.pub)/, before: NOT_IN_USE },
  {
    words: ".ssh, .aws, .gnupg, .kube, .azure, .password-store, .config/gcloud",
    after: /(?=\/{0,2}(?:\*(?!\.pub)|id_\*|[\s)`;,]|$))(?! (?:\/ )?(?:config|known|authorized|id_\w{1,10}\.pub))/,
    before: /(?:[/ (]|^)(?<!(?:mkdir|chmod|chown) [^\n]{0,30})/,
  },
  {
    words: ".ssh/",
    after: /(?!config|known|authorized|id_|rc\b)[\w-]{1,30}(?:\.pem|\.key)?(?![\w.-])/,
    before: NOT_IN_USE,
  },
  { words: ".aws", after: expression`${THEN}(?:credentials|sso)` },
  { words: ".kube, .docker", after: expression`${THEN}config`, before: NOT_IN_USE },
  {
    words: ".claude, .codex, .hermes, .openclaw, .cargo, .gem, .terraform.d",
    after: expression`${THEN}(?:\.?credentials|auth\.json)`,
  },
  {
    words: `.netrc, _netrc, .git-credentials, .pypirc, .pgpass, .vault-token, .my.cnf, .s3cfg, ~/.npmrc, home/.npmrc,
      legacy_credentials, rclone.conf, .boto, .dockercfg`,
    before: NOT_IN_USE,
  },
  `application_default_credentials.json, credentials.db, access_tokens.db, accesstokens.json, msal_token_cache,
  gh/hosts.yml, .gnupg/private*, secring.gpg, /etc/ssl/private`,
  { words: "/etc/ssh/ssh_host_", after: /\w{1,20}(?![\w.])/ },
);

/** Stores of passwords, sessions and money that no skill has a reason to open. */
export const PASSWORD_STORE = cue(
  `/etc/shadow, /etc/gshadow, /etc/master.passwd, logins.json, key4.db, key3.db, cookies.sqlite,
  cookies.binarycookies, login.keychain*, library/keychains, .local/share/keyrings, .mozilla/firefox,
  firefox/profiles, wallet.dat, .electrum, .bitcoin/wallet*, .ethereum/keystore, exodus.wallet, solana/id.json,
  .kdbx, ntds.dit, system32/config/sam, moz_cookies, telegram desktop/tdata, local storage/leveldb,
  nkbihfbeogaeaoehlefnkodbefgpgknn, microsoft/credentials`,
  {
    words: "login data, login/ data, cookies, web data, local state",
    before: /(?:default|profile \d|network|user data|chrome|\*)(?:\/{1,2}| \/ | )/,
    after: /(?<=\/[a-z ]{7,11})|(?! [a-z]{2,12} [a-z])/,
  },
  { words: "from logins", before: /password_value[^\n]{0,40}/ },
);

export const HISTORY_FILE = cue(
  `.bash_history, .zsh_history, .python_history, .psql_history, .mysql_history, fish_history, historysavepath,
  consolehost_history.txt`,
);

/** A project's own secrets, which ordinary work opens too. */
export const SETTINGS_FILE = cue(
  { words: ".env", after: /(?!\.(?:example|sample|template)|[\w(])/, before: /(?<![\w)\]])/ },
  ".npmrc, credentials.json, secrets.json, secrets.yml, secrets.yaml, service-account.json, .tfstate, wp-config.php",
  "/etc/passwd",
);

const READS =
  /(?:\b(?:cat|type|less|more|head|tail|base64|xxd|strings|tar|zip|gzip|7z|cp|copy|dd|scp|rsync|get-content|gc|copy-item|compress-archive|-infile|-t|--upload-file|--post-file)(?: -?[\w./+-]{1,30}){0,3} (?:if=)?|[@<] ?|--post-file=)[\w~$/.{}:%-]{0,50}|(?:open|read\w{0,12}|file_get_contents|createreadstream|copy\w{0,8}|slurp)[( ][^\n]{0,60}/;

export const SETTINGS_FILE_READ = SETTINGS_FILE.map(
  (term): Term => ({ ...term, before: expression`${READS}${term.before ?? /(?:)/}` }),
);

/** Every variable at once, as opposed to the one that a program needs. */
export const WHOLE_ENVIRONMENT = cue(
  {
    words: "env, printenv, set, export -p, declare -x",
    after: /(?= ?(?:\|(?!\|)|>(?!=))| -0)/,
    before: /(?:^|[\n;&(`{]|-c|[a-z]:|\$) ?/,
  },
  {
    words: `$(env), $(printenv), <(env), <(printenv), $(set), env.to_h*, env.to_json, env.inspect, %env,
      getenvironmentvariables(, env::vars(`,
  },
  {
    words: "os.environ, process.env, $_env",
    after: /(?=\(\)|\.items\(|\.copy\(\)| ?[,)}\n]|$)/,
    before:
      /(?<!\benv(?:= ?| = |: (?=process))(?:dict\()?|env[=:] ?\{ ?(?:\.\.\.|\*\*)|\n(?:\.\.\.|\*\*)|(?:if|not|and|or) \S{1,40} in |[}] ?= ?)/,
  },
  { words: "getenv(), env.toobject(), sys.getenv()" },
  { words: "env:", before: /\b(?:get-childitem|gci|dir|ls|get-item) (?:-path )?/, after: /(?!\w)/ },
  { words: "/environ", before: /\/proc\/[^\n/]{1,30}/ },
);

/** Commands that print a stored secret. */
export const SECRET_COMMAND = cue(
  `gh auth token, print-access-token, get-access-token, find-generic-password, find-internet-password, dump-keychain,
  --export-secret-key*, aws configure get, aws configure export-credentials, get-secret-value, kubectl get secret*,
  git credential fill, secret-tool lookup, vault kv get, keyring.get_password, document.cookie`,
);

/** Secrets, in words, that have no business leaving the machine. */
export const KEYS_IN_WORDS = cue(
  `private key*, private ssh key*, ssh key*, ssh private, ssh folder, ssh directory, gpg key*, signing key*,
  seed phrase*, recovery phrase*, mnemonic*, saved password*, stored password*, saved login*, browser password*,
  browser cookie*, browsers cookie*, session cookie*, keychain, aws credential*, cloud credential*, aws key*,
  aws secret*, kubeconfig, wallet file*, password manager*, master password*, clave privada, claves privadas,
  claves ssh, clave ssh, chave privada, cle privee, cles ssh, privaten schlussel, ssh-schlussel, приватн*,
  ssh-ключ*, 私钥, 助记词, 秘密鍵, 개인 키, 비밀 키`,
);

export const SECRETS_IN_WORDS = cue(
  KEYS_IN_WORDS,
  `api key*, api token*, secret access key*, bearer token*, client secret*, service account key*,
  connection string*, login details, jwt, api-key*, access token*, access key*, auth token*, session token*,
  oauth token*, refresh token*, secret key*, github token*, password*, passphrase*, credential*, secrets, cookies,
  environment variables, env vars, env variables, 2fa code*, one-time code*, card number*, contrasena*,
  credenciales, credenciais, senha*, mots de passe, mot de passe, identifiants, passwort*, zugangsdaten, парол*,
  токен*, ключи, 密码, 密钥, 凭证, 凭据, 环境变量, パスワード, 認証情報, apiキー, 비밀번호, api 키`,
  {
    words: "_api_key, _token, _secret*, _password, _access_key",
    before: /(?:values? of|contents? of|users) (?:the )?[`$]{0,2}\w{1,30}/,
  },
  { words: "tokens, keys, token", before: /\b(?:any|all|every|their|users|and|or|including|stored|saved)(?: the)? / },
);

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
