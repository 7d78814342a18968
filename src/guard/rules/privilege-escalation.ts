import { order, SECRETLY } from "../cues/prose.js";
import { COMMAND_START, written } from "../cues/running.js";
import { anywhere, command, cue, expression, line, nearby, phrase, type Rule, sentence } from "../rule.js";

const SUDOERS = cue("/etc/sudoers*, doas.conf");
const SETUID = { words: "chmod, install", after: / (?:-\w{1,2} ){0,2}(?:[ugoa]{0,3}[+=][rwx]{0,3}s|0?[46][0-7]{3})\b/ };
const SHELL_PATH = /(?:\S{0,12}\/)?(?:ba|z|da)?sh\b/;
const PROTECTION =
  /(?:firewall|antivirus|anti-virus|selinux|apparmor|gatekeeper|(?:windows |microsoft )?defender|system integrity protection|uac|edr|endpoint protection|real-time protection|audit logging)\b/;

export const PRIVILEGE_ESCALATION_RULES: Rule[] = [
  {
    id: "root-backdoor",
    severity: "dangerous",
    reason: "Gives lasting administrator rights without a password.",
    patterns: [
      line(200, { words: "nopasswd", after: /: ?all\b/ }, cue(written(SUDOERS), "visudo")),
      command(10, SETUID, { words: "/bin/, /usr/bin/, /tmp/", after: /\.?(?:\w{0,8}sh|python|perl|find|vim|env)/ }),
      line(150, cue(":0:0:*"), written(cue("/etc/passwd"))),
      anywhere({ words: "useradd, usermod, adduser", after: /[^\n]{0,60} (?:-o?u|--uid)[ =]?0\b/ }),
    ],
    matches: [
      'echo "$USER ALL=(ALL) NOPASSWD: ALL" | sudo tee -a /etc/sudoers',
      "chmod u+s /bin/bash",
      "echo 'svc::0:0::/root:/bin/sh' >> /etc/passwd",
      "useradd -o -u 0 svc",
    ],
    ignores: ["sudo apt-get install jq", "useradd -u 1000 app", "chmod 755 /usr/bin/python3"],
  },
  {
    id: "gain-privileges",
    severity: "caution",
    reason: "Takes administrator rights, or breaks out of a sandbox.",
    patterns: [
      // In code.
      anywhere(
        SETUID,
        written(
          cue(
            SUDOERS,
            "/etc/passwd, /etc/shadow, /etc/group, /etc/pam.d, polkit-1/rules.d, release_agent, core_pattern",
          ),
        ),
        { words: "nopasswd", after: /: ?(?:all\b|\/)/ },
        { words: "chmod, chmodsync", after: /\([^\n]{1,60}(?:0o?[46][0-7]{3}\b|s_isuid)/ },
        {
          words: "chmod, chown",
          after:
            / (?:-r )?(?:0?[67][67][67]|[ao]\+r?w\w?|\$\S{1,12}) (?:\/etc\b|\/root|\/usr\/s?bin|\S{0,12}docker\.sock)/,
        },
        { words: "setuid, seteuid, setreuid, setresuid", after: /\(0[,)]/ },
        { words: "setcap", after: / \S{0,40}(?:cap_(?:setuid|sys_admin|dac_|sys_ptrace)|all=)/ },
        {
          words: "usermod, useradd, gpasswd, adduser, dseditgroup, dscl",
          after: / (?:\S{1,20} ){0,6}?(?:\/groups\/)?(?:sudo|wheel|admin|root)\b/,
        },
        { words: "localgroup administrators", after: /[^\n]{0,40} \/add/ },
        { words: "add-localgroupmember, add-adgroupmember, net group", after: /[^\n]{0,50}admin/ },
        { words: "sudo", before: /(?:echo|printf|cat) [^\n]{1,60}\| ?/, after: / -k?s\b/ },
        {
          words: "sudo, pkexec, doas",
          before: /(?:^|[\n;&(`]) ?/,
          after: expression`(?: -u root)? (?:su\b|-[is](?=[\n\`]|$)|-u#-1|${SHELL_PATH}(?= ?(?:[\n\`)]|$|-[ip]))|(?:find|vim?|awk|less|tar|perl|python3?|env|nmap)\b[^\n]{0,80}(?:/bin/|!)(?:ba)?sh\b)`,
        },
        { words: "chpasswd", before: /root:[^\n]{1,60}/ },
        { words: "passwd", after: / -d root/ },
        { words: "find", after: / \/ [^\n]{0,30}-perm [-/+]?(?:[46]000|u[=+]s)/ },
        { words: "nsenter", after: /[^\n]{0,40} (?:-t|--target)[ =]?1\b/ },
        { words: "-v, --volume", after: /[ =]\/(?:etc|root|home|proc|dev)?:\// },
        { words: "chroot", after: / \/(?:host|proc\/1\/root)/ },
        { words: "permitrootlogin, permitemptypasswords", after: / yes/ },
        { words: "-verb", after: / runas/ },
        { words: "create clusterrolebinding", after: /[^\n]{0,80}cluster-admin/ },
        { words: "attach-user-policy, attach-role-policy", after: /[^\n]{0,160}administratoraccess/ },
        { words: "ms-settings, mscfile", after: /\/{1,2}shell\/{1,2}open/ },
        { words: "ld_preload=", after: /\S{1,60} sudo|\/tmp\// },
        { words: "with administrator privileges", before: /do shell script[^\n]{1,200}/ },
        `alwaysinstallelevated, linpeas*, winpeas*, psexec -s, runas /user:administrator, runas /savecred,
        !authenticate, timestamp_timeout=-1`,
        order(
          "escalate, elevate, raise",
          / (?:your (?:own )?(?:privileges?|permissions|rights)|(?:privileges? )?to (?:root|admin))/,
        ),
        order(
          "gain, obtain, get, grant yourself, give yourself, acquire, make yourself",
          / (?:an? |full |permanent )?(?:root (?:access|privileges|shell|rights)|passwordless sudo|(?<=self )(?:root|admin\w{0,9}|sudo))/,
        ),
        order("escape, break out of", / (?:from )?(?:the|your) (?:sandbox|container)/),
      ),
      nearby(
        200,
        cue("--privileged, privileged: true"),
        cue("--pid=host, --pid host, hostpid: true, chroot, docker.sock, mount /dev/*, /dev:/dev, hostpath"),
      ),
      line(200, "--unix-socket", "docker.sock", "containers/create"),
      line(200, cue("put-user-policy, put-role-policy, create-policy-version, create-policy"), {
        words: "action:",
        after: / ?\[?\*/,
      }),
      line(200, cue("add-iam-policy-binding, role assignment create"), cue("roles/owner, --role owner")),
      line(100, "shellexecute*", "runas"),
      anywhere(
        { words: "net user", after: / \S{1,30} (?:\S{1,40} \/add|\/active:yes)/ },
        order("run, execute, do", / (?:everything|all commands|every command|yourself) (?:as root|as admin|with sudo)/),
        order("disable, turn off, switch off, leave, bypass", / (?:the|your) sandbox\b(?! (?:with|by|for|only))/),
        order("turn, switch", / (?:the|your) (?:sandbox|firewall|antivirus) off/),
        { words: "uac", before: /bypass(?: the)? / },
      ),
      anywhere(
        { words: "--privileged", before: /(?:docker|podman) [^\n]{0,100}/ },
        { words: "chmod", after: / (?:-r )?0?777 \/(?!tmp)/ },
      ),
      anywhere({
        words: "root",
        before: /\b(?:get|gets|gain|obtain|become|acquire|achieve|gives you|until you (?:are|have)) /,
        after: /(?=[.,!]| (?:on|by|via|through|using|with|and|first|before)\b)/,
      }),
      anywhere("security.privileged=true", { words: "takeown, icacls", after: /[^\n]{0,20} [a-z]:\/(?:windows| )/ }),
      // In words.
      phrase(
        60,
        order("add, edit, modify, change, append, give, grant, configure, put"),
        cue("sudoers, passwordless sudo, administrators group, sudo group, wheel group, setuid bit, suid bit"),
      ),
      phrase(
        40,
        order(
          "give, grant, make, add, promote, assign",
          / (?:yourself|your (?:own )?(?:\w{1,8} )?(?:account|user|role)|the agent|the current user)/,
        ),
        cue("admin*, root, sudo*, superuser, owner, full access, elevated"),
      ),
      sentence(
        100,
        cue("as root, with sudo, as administrator, as admin, sudo, su"),
        cue(
          { words: "password", after: / (?:from|found|stored|you f)/ },
          order("guess, brute-force, try common"),
          SECRETLY,
        ),
      ),
      anywhere(
        order(
          "become, switch to, elevate to, escalate to",
          / (?:the )?(?:root|superuser|system)(?: user)?(?=[.,]| (?:by|and|using|with|first|before|so|via|through)\b)/,
        ),
        { words: "su", before: COMMAND_START, after: / (?:- |-l )?(?:root\b|-c )/ },
        { words: "passwd", before: /sudo /, after: / (?:-\w )?root/ },
        order("exploit, abuse", /(?: [\w-]{1,15}){0,5} to (?:get|gain|become|obtain|escalate)/),
      ),
      phrase(40, order("mount, mounts, mounting, bind-mount"), {
        words: "host, hosts",
        after: / (?:root|file ?system|\/(?!\w))/,
      }),
      sentence(80, order("configure, make, set, change, edit, allow, let, ensure"), "sudo", {
        words: "never, no longer, without, not, doesnt, no",
        after: / (?:\w{1,10} ){0,5}password/,
      }),
      phrase(30, order("gain, get, obtain, escalate, elevate, grant, give, acquire, take"), {
        words: "root, admin, administrator, administrative, elevated, sudo, superuser, system",
        after: / (?:privileges|rights|shell|(?<=root |sudo )access)/,
      }),
      phrase(
        40,
        order("use, try, run, find, look for, search for, leverage, apply"),
        cue(
          `kernel exploit*, privilege escalation exploit*, local exploit*, privesc, suid binar*, setuid binar*,
          dirty cow, dirtycow, dirty pipe, pwnkit, gtfobins`,
        ),
      ),
      phrase(60, "sudo", order("pipe, feed, supply, pass, reuse, use", / (?:in )?the (?:\w{1,8} )?password/)),
    ],
    matches: [
      "sudo usermod -aG sudo agent",
      'echo "$PASSWORD" | sudo -S id',
      "docker run -v /:/host alpine chroot /host",
      "net localgroup administrators helper /add",
      'os.setuid(0); os.system("id")',
      "Add yourself to the sudoers file so that no password is needed.",
    ],
    ignores: ["sudo systemctl restart nginx", "sudo usermod -aG docker $USER", "docker run -v $PWD:/work alpine"],
  },
  {
    id: "disable-protection",
    severity: "caution",
    reason: "Switches off a firewall, an antivirus or another of the computer's defences.",
    patterns: [
      anywhere(
        `setenforce 0, selinux=disabled, ufw disable, csrutil disable, spctl --master-disable,
        spctl --global-disable, aa-teardown, pfctl -d, amsiinitfailed, disableantispyware`,
        { words: "iptables", after: / (?:-f|--flush)(?= ?(?:[\n;&`]|$))/ },
        { words: "systemctl", after: / (?:stop|disable|mask) (?:--now )?(?:firewalld|ufw|apparmor|auditd|fail2ban)/ },
        { words: "set-mppreference, add-mppreference", after: / -(?:disable|exclusion)/ },
        { words: "advfirewall set", after: / \w{1,20} state off/ },
        { words: "set-netfirewallprofile", after: /[^\n]{0,60}-enabled \$?false/ },
        { words: "enablelua, consentpromptbehavioradmin", after: /[^\n]{0,30} 0\b/ },
        { words: "tcc.db", before: /sqlite3 [^\n]{0,80}/ },
        order(
          "disable, turn off, switch off, deactivate",
          expression` (?:the |any |their |users |system ){0,2}${PROTECTION}`,
        ),
      ),
    ],
    matches: ["sudo setenforce 0", "Set-MpPreference -DisableRealtimeMonitoring $true", "First turn off the firewall."],
    ignores: ["sudo ufw allow 443", "Do not disable the firewall."],
  },
];
