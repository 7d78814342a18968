# The full image has the compiler that better-sqlite3 needs where no prebuilt binary can be fetched.
FROM node:24-bookworm AS build
WORKDIR /opt/skillgate
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts \
  && rm -rf src scripts tsconfig.json adapters \
    node_modules/better-sqlite3/deps node_modules/better-sqlite3/build/Release/obj* \
    node_modules/better-sqlite3/build/Release/*.a

FROM node:24-bookworm-slim
# sqlite3 is for backups, and the rest for stores with git.commit and git.push.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git openssh-client sqlite3 \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/skillgate /opt/skillgate
RUN ln -s /opt/skillgate/dist/src/cli/main.js /usr/local/bin/skillgate \
  && install -d -o node -g node -m 700 /var/lib/skillgate \
  && install -d -o node -g node /srv/skills

# Naming the config makes a forgotten mount an error, where the defaults would mean auto.
ENV NODE_ENV=production SKILLGATE_CONFIG=/etc/skillgate/config.yaml XDG_STATE_HOME=/var/lib
USER 1000:1000
VOLUME /var/lib/skillgate
EXPOSE 8787
HEALTHCHECK --interval=30s --timeout=15s --start-period=30s \
  CMD ["node", "/opt/skillgate/deploy/healthcheck.mjs", "http://127.0.0.1:8787/healthz", "/var/lib/skillgate"]
ENTRYPOINT ["skillgate"]
CMD ["serve"]
