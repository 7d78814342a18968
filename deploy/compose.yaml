# The agent reads the skills and proposes over HTTP. Only the gateway can write them, and only it has
# the config, the ledger and the bot's token. The variables come from .env: see docs/guides/machines.md.
name: skillgate

services:
  gateway:
    build: ..
    restart: unless-stopped
    init: true
    environment:
      SKILLGATE_TELEGRAM_TOKEN: ${SKILLGATE_TELEGRAM_TOKEN:?Give the token of the review bot}
      AGENT_TOKEN: ${AGENT_TOKEN:?Make one with openssl rand -hex 32}
    volumes:
      # The folder, since a mounted file would not follow an editor that replaces it.
      - ./config:/etc/skillgate:ro
      - state:/var/lib/skillgate
      - skills:/srv/skills
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  agent:
    image: ${AGENT_IMAGE:?Name the image of your agent}
    restart: unless-stopped
    depends_on:
      gateway: { condition: service_healthy }
    environment:
      SKILLGATE_URL: http://gateway:8787
      SKILLGATE_TOKEN: ${AGENT_TOKEN:?}
    volumes:
      - type: volume
        source: skills
        target: ${AGENT_SKILLS_DIR:-/skills}
        read_only: true
        # Docker would otherwise fill an empty volume from the agent's image, unreviewed and with its owner.
        volume: { nocopy: true }

volumes:
  state:
  skills:
