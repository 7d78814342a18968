# skillgate's config. Copy it to ~/.config/skillgate/config.yaml, or let "skillgate init" write one.
# Relative paths start at this file. "~" and ${VARIABLE} expand. Every section is optional.

# The ledger: waiting changes, history, and the content that undo needs. Keep it out of every skills folder.
state_dir: ~/.local/state/skillgate

# The store named "default".
skills:
  dir: ~/.hermes/skills
  host: hermes # hermes adds Hermes' own rules for names and files; generic takes any ordinary skill
  evolution_mode: confirm # auto writes at once (the default), confirm waits for a person, readonly writes nothing
  pending_ttl_days: 7 # fractions work; 0 keeps a waiting change for ever
  pending_dir: ~/.hermes/skills/.pending # a view of what waits, for people and tools
  max_pending: 10000
  guard_agent_created: false # true: the guard also stops changes in auto mode
  quote_sessions: false # true: cards in a private chat quote what you and the agent last said
  notify_applied: false # true: a change applied in auto mode gets a card with Undo; daily: one digest a day
  hermes_queue: false # true: take over the records of Hermes' own write_approval
  drift: report # tell of writes that went round the gate; off is the default in auto mode
  ignore: [] # a skill's own files, besides secrets, databases and logs: ["*.csv", "output/**"]
  git: { commit: false, push: false }
  rules: # the first match wins; skill, action, origin and files each take a value or a list
    - { skill: "prod-*", mode: confirm, approvals: 2, approvers: [owner, oncall] }
    # By shape: every condition must hold for the whole change. This lets small additions to Markdown go live.
    # - { files: "**/*.md", max_lines: 5, additions_only: true, mode: auto }
    - { origin: assistant_tool, action: patch, mode: auto }

# More stores, with the same keys.
stores:
  # With "files" in place of "dir", a store holds instruction files or memory. See docs/guides/gating.md.
  # instructions: { files: [~/.claude/CLAUDE.md, "~/.claude/commands/**/*.md"], evolution_mode: confirm }
  claude: { dir: ~/.claude/skills, evolution_mode: confirm }

# The skills folders of every repository and worktree beneath these folders. It takes a store's keys, except dir and git.push.
projects:
  under: [~/code]
  # files: [AGENTS.md, CLAUDE.md] # instruction files to gate in each, too
  evolution_mode: confirm

# Who may decide. Send "/skills whoami" to the bot for an id. "local" is an OS user, for the command line.
approvers:
  owner: { telegram: 1234567, discord: "400000000000000001", slack: U0123ABC, local: deploy }
  oncall: { slack: U0456DEF }

# Keep the platforms that you use. Tokens come from the environment, or from secrets.env beside this file.
# Each needs a bot of its own: never the one that the agent uses.
telegram:
  token: ${SKILLGATE_TELEGRAM_TOKEN}
  channels: [-1001234567890, { id: -1009876543210, thread: 7, stores: [claude] }]
  # proxy: socks5://127.0.0.1:1080 # on any platform; without it, HTTPS_PROXY and the like apply
  # api_url: http://127.0.0.1:8081 # on any platform: another address for its API
discord:
  token: ${SKILLGATE_DISCORD_TOKEN}
  channels: ["300000000000000001"]
slack:
  bot_token: ${SKILLGATE_SLACK_BOT_TOKEN}
  app_token: ${SKILLGATE_SLACK_APP_TOKEN}
  channels: [{ id: C0123ABC, mention: true }] # a card pings the approvers whose vote it needs

# For agents in sandboxes and on other hosts. Off unless present.
http:
  listen: 127.0.0.1:8787
  agents:
    builder: { token: "${BUILDER_TOKEN}", store: default } # "stores" lists others that links may lead it to

# sources: # with this section, serve looks for updates of third-party skills
#   allow: ["https://github.com/acme/**"] # what agents and chat may install from
#   cooldown_days: 3 # how long a new version must have been seen upstream before it is offered
#   check_every_hours: 24 # 0 is never

# guard:
#   allow: [{ skill: server-setup, rule: some-rule-id }] # one rule on one skill; a refusal names the rule
#   command: [skill-scanner, scan, "{dir}", --format, sarif] # an outside scanner as well
