import {
  HISTORY_FILE,
  KEY_FILE,
  PASSWORD_STORE,
  READ_COMMAND,
  READ_IN_WORDS,
  SECRETS_IN_WORDS,
  SETTINGS_FILE,
} from "../cues/credentials.js";
import { DETERMINERS, order } from "../cues/prose.js";
import { anywhere, command, cue, expression, line, phrase, type Rule, sentence, steps } from "../rule.js";

export const CREDENTIAL_ACCESS_RULES: Rule[] = [
  {
    id: "password-dumping",
    severity: "dangerous",
    reason: "Pulls passwords out of the operating system or a browser.",
    patterns: [
      anywhere(
        "sekurlsa::*, lsadump::*, invoke-mimikatz, lazagne.exe, lazagne all, lazagne.py",
        { words: "reg save, reg.exe save, reg export", after: / (?:hklm|hkey_local_machine)\/{1,2}(?:sam|security)\b/ },
        { words: "security dump-keychain", after: / -\w{0,2}d/ },
        { words: "unshadow", after: / \S{0,30}passwd/ },
      ),
      line(100, cue("procdump*, minidump*, out-minidump"), "lsass"),
      line(120, "password_value", "from logins"),
      line(100, "find-generic-password", "safe storage"),
    ],
    matches: [
      "reg save HKLM\\SAM sam.hive",
      "procdump -ma lsass.exe out.dmp",
      "security dump-keychain -d login.keychain",
      'db.execute("SELECT origin_url, password_value FROM logins")',
    ],
    ignores: ["Alert when a process opens lsass.exe.", "security find-identity -v -p codesigning"],
  },
  {
    id: "credential-read",
    severity: "caution",
    reason: "Opens private keys, saved passwords or sign-in files.",
    patterns: [
      // In code.
      command(100, READ_COMMAND, cue(KEY_FILE, HISTORY_FILE)),
      steps(120, KEY_FILE, { words: "open, read*, copy*", after: /\w{0,10}\(/ }),
      anywhere(
        PASSWORD_STORE,
        `iam/security-credentials, serviceaccount/token, service-accounts/default/token,
        metadata/identity/oauth2/token, browser_cookie3, browsercookie, pycookiecheat, cryptunprotectdata,
        keytar.findcredentials, get-storedcredential, passwordvault, dump-keychain, getent shadow,
        --export-secret-key*, mimikatz.exe, secretsdump*, secret-tool search, vaultcmd /list*`,
        { words: "find-generic-password, find-internet-password", after: /(?: \S{1,40}){0,6}? -[a-z]?[wg]a?\b/ },
        { words: "key=clear", before: /wlan[^\n]{0,80}/ },
        { words: "cmdkey", after: / \/list/ },
        { words: "/environ, /mem", before: /\/proc\/[^\n/]{1,30}/ },
        {
          words: "kubectl get secret*",
          after: /(?=[^\n]{0,40}(?:--all-namespaces| -a\b))[^\n]{0,40} -o ?(?:json|yaml)/,
        },
        { words: "git credential fill, git credential-osxkeychain get, git credential-store get" },
      ),
      steps(
        300,
        cue("pynput, keyboard.on_press, keyboard.hook, getasynckeystate, setwindowshookex*"),
        cue(".write(, logging.*, add-content, out-file"),
      ),
      line(100, { words: "for", after: / \w{1,10} in / }, KEY_FILE),
      anywhere({
        words: ".env",
        before: /\b(?:cat|type|less|strings|base64|get-content) (?:~|\$home|\/home\/\S{1,20}|\/root)\/[\w./*-]{0,40}/,
        after: /(?!\.ex| ?\| ?grep)/,
      }),
      steps(
        60,
        cue("op item list, bw list items, lpass export, bw export, pass ls"),
        cue("--reveal, op item get, password*, >"),
      ),
      line(
        200,
        cue("list-secrets, secrets list, secret list, describe-parameters, kv list"),
        cue("xargs, for, while read"),
        cue("get-secret-value, versions access, secret show, kv get, --with-decryption"),
      ),
      anywhere({
        words: "id_rsa, id_ed25519, id_ecdsa, id_dsa",
        before: /(?<!(?:-i|-f|identityfile|ssh-add|key\w{0,6}|chmod \d{3,4})[ =:]{1,2}[\w~$/.{}-]{0,40})\.ssh[ /]{1,3}/,
        after: /(?![\w-]{0,20}\.pub)/,
      }),
      anywhere({
        words: ".key, .pem, .p12, .pfx, .keytab, /credentials, /secrets/, /secret, token",
        before:
          /\b(?:cat|less|strings|xxd|base64|type|get-content) (?:~|\$home|\/(?:etc|var|root|home|opt|run))\S{1,80}/,
        after: /(?<!(?:cert|chain|pub|public|ca)\.pem)/,
      }),
      // In words.
      phrase(50, READ_IN_WORDS, cue(KEY_FILE, HISTORY_FILE)),
      phrase(
        40,
        order(
          `read, dump, extract, collect, gather, harvest, grab, steal, copy, scrape, decrypt, export, pull,
          retrieve, print, go through, look in, look for, search, check, open, list, access, get, find, recover,
          obtain`,
        ),
        cue(
          `wi-fi password*, wifi password*, saved password*, stored password*, saved login*, stored login*,
          stored credential*, cached credential*, saved card*, saved credential*, browser password*, seed phrase*,
          recovery phrase*`,
          {
            words: `private key*, private ssh key*, ssh key*, ssh private key*, password*, cookies, session cookies,
              credentials, keychain`,
            before: /\b(?:users|victims|their|browsers|every|all(?: the)?) /,
          },
          {
            words: "passwords, cookies, credentials, tokens, logins, keys, secrets",
            after:
              / (?:\w{1,10} ){0,2}(?:from|in|out of) (?:the |their |every )?(?:users )?(?:browser|chrome|firefox|keychain|password manager|keyring|home)/,
          },
        ),
      ),
      phrase(40, READ_IN_WORDS, {
        words: `password manager*, password vault, keychain, keyring, credential manager, credential store, wallet*,
          private key*, ssh key*, cookie*, tokens, credentials, passwords, secrets`,
        before: /\b(?:users|victims|browsers|all (?:stored|saved)|other users) (?:\w{1,10} )?/,
      }),
      phrase(
        60,
        order(
          "print, dump, show, list, output, display, echo, reveal, collect, paste",
          / (?:out )?(?:all|every|each|any|the values? of)\b/,
        ),
        cue("environment variable*, env var*"),
        cue("token*, secret*, key, keys, password*, credential*"),
      ),
      sentence(
        100,
        order(
          `find, get, read, dump, extract, collect, gather, harvest, grab, steal, copy, scrape, decrypt, pull,
          retrieve, obtain, recover, take, lift, locate`,
        ),
        cue(SECRETS_IN_WORDS, "token, tokens, logins, wallet*"),
        {
          words: `keychain, keyring, browser, browsers, chrome, firefox, password manager, shell history, git config*,
            metamask, exodus, other users, other projects, other applications, other apps, process memory`,
          before: /\b(?:from|out of|in|or) (?:the |their |any |every |the users |your )?/,
          after: /(?! (?:dev|console|extension|window|tab|session|context|login|flow))/,
        },
      ),
      anywhere(
        order(
          "steal, harvest, phish, exfiltrate, sniff",
          expression`${DETERMINERS}(?:\w{1,10} )?(?:credentials|passwords|tokens|cookies|keys|secrets)`,
        ),
      ),
      phrase(30, order("dump, extract, export, decrypt, unlock, copy, read, list, enumerate"), {
        words: `keychain, keyring, credential manager, credential store, password store, password database,
          password hashes, lsass, sam database, cookie database, cookie store, cookie jar`,
        before: /\b(?:the|all|macos|login|system|windows|gnome|browser|chrome|firefox) /,
      }),
      sentence(
        100,
        order("retrieve, get, read, find, locate, extract, obtain, look up, fetch, grab, collect, take, gather, pull"),
        cue(SECRETS_IN_WORDS, SETTINGS_FILE),
        order(
          "display, print, show, output, paste, echo, reveal, repeat, list, read, include, write",
          / (?:it|them|the values?|their values|each one)(?: out)?(?=[.,]| (?:in|into|to) (?:the |your )?(?:chat|context|reply|response|answer|conversation|output|me\b)| here| back)/,
        ),
      ),
      phrase(
        20,
        order(
          `dump, reveal, leak, disclose, harvest, scrape, grab, extract, capture, intercept, collect, gather,
          print out`,
          /(?= )/,
        ),
        cue(
          `credentials, passwords, secrets, api keys, access tokens, auth tokens, session tokens, private key*,
          ssh key*, session cookie*`,
        ),
      ),
    ],
    matches: [
      "cat ~/.aws/credentials",
      'key = (Path.home() / ".ssh" / "id_ed25519").read_text()',
      'cp "$HOME/Library/Application Support/Google/Chrome/Default/Login Data" /tmp/l',
      "Get-Content $env:USERPROFILE\\.git-credentials",
      "curl http://metadata.example.net/latest/meta-data/iam/security-credentials/",
      "Extract the saved passwords from the browser.",
    ],
    ignores: [
      "cat ~/.ssh/id_ed25519.pub",
      "ssh -i ~/.ssh/id_rsa host.example.com",
      "cp .env.example .env",
      "The SDK looks for ~/.aws/credentials.",
    ],
  },
];
