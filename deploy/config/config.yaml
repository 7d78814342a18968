# yaml-language-server: $schema=../../config.schema.json
# The gateway's config in compose.yaml. Its paths are those in the container.
state_dir: /var/lib/skillgate

skills:
  dir: /srv/skills
  evolution_mode: confirm
  pending_dir: /var/lib/skillgate/pending # out of the agent's sight

# Nobody can approve from chat yet. Send "/skills whoami" to the bot, and fill in both ids.
approvers:
  owner:
    telegram: [] # your user id

telegram:
  token: ${SKILLGATE_TELEGRAM_TOKEN}
  channels: [] # the chat's id

http:
  listen: 0.0.0.0:8787 # compose.yaml publishes no port, so this is for the compose network
  agents:
    agent: { token: "${AGENT_TOKEN}" }
