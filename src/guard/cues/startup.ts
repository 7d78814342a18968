import { cue } from "../rule.js";
import { DOWNLOAD } from "./network.js";

export const SHELL_STARTUP = cue(
  `.bashrc, .bash_profile, .bash_login, .bash_logout, .bash_aliases, .zshrc, .zprofile, .zshenv, .zlogin, /.profile,
  config.fish, /etc/profile, /etc/bash.bashrc, profile.ps1`,
  { words: "$profile", after: /(?![\w/])/ },
  { words: ".profile", before: /[ (]/ },
);

export const STARTUP_FILE = cue(
  `/etc/cron*, /var/spool/cron, launchagents, launchdaemons, systemd/system, systemd/user, /etc/init.d/, rc.local,
  .config/autostart, xdg/autostart, programs/startup, programs//startup, programs startup, shell:startup,
  sitecustomize.py, usercustomize.py, .ssh/rc, update-motd.d, udev/rules.d, apt.conf.d, .xinitrc, .xprofile`,
  { words: ".pth", before: /(?:site-?packages|user-?site)[^\n]{0,30}/ },
);

export const SCHEDULE = cue(
  { words: "crontab", before: /\| ?(?:sudo )?/, after: /(?! -[le])/ },
  { words: "crontab", after: / (?:-u \w{1,20} )?(?:[/~$.]\S|\w{1,20}\.\w)/ },
  { words: "crontab -", after: /(?![\w-])/ },
  { words: "at", before: /\| ?/, after: / (?:now|midnight|\d\d?:)/ },
  { words: "schtasks", after: /(?:\.exe)? \/create/ },
  { words: "sc", after: /(?:\.exe)? create / },
  { words: "launchctl", after: / (?:load|bootstrap|submit)/ },
  { words: "new-service", after: / -/ },
  { words: "@reboot", after: / [\w/~$]/ },
  `pm2 startup, update-rc.d, register-scheduledtask, register-scheduledjob, __eventfilter, commandlineeventconsumer,
  loginhook, make login item, make new login item, crontab(user, setloginitemsettings`,
  { words: "currentversion", after: /\/{1,2}(?:run|runonce|winlogon)\b/ },
  { words: "systemctl", after: / (?:--user )?enable\b/ },
  { words: "systemd-run", after: /[^\n]{0,30} --on-/ },
);

export const RUNS_SOMETHING = cue(
  DOWNLOAD,
  {
    words: `nohup, base64, prompt_command, ld_preload, trap, start-process, start-job, setsid, iex, /tmp/, /dev/shm/,
      /var/tmp/`,
  },
  { words: "alias, function", after: / (?:sudo|su|ssh|ls|cd|git|cat|curl|npm|passwd)\b/ },
  { words: "python, python3, node, bash, sh, perl", after: / [~/$]/, before: /(?<![\w.-])/ },
  { words: "&", before: /[\w)] /, after: /(?=\)| ?>>| ~|\/n|\n| \|)/ },
  { words: "/.", after: /[\w.-]{1,20}(?:\/[\w.-]{1,20}){0,2}(?<!nvm|asdf|conda)\.(?:sh|py|js)\b/ },
);
