import { stringify } from "yaml";
import { withTilde } from "../../base/home.js";
import { DEFAULT_STORE } from "../../config/folders.js";
import { secretsOf } from "./bot.js";
import type { NewStore } from "./new-store.js";
import { type NewFileStore, sectionOf } from "./new-store.js";
import type { PairedBot } from "./platform.js";

interface Answers {
  stateDir: string;
  /** The first becomes the default store. */
  stores: NewStore[];
  fileStores: NewFileStore[];
  projects: string[];
  projectFiles: string[];
  backgroundOnly: boolean;
  bots: PairedBot[];
}

const scalar = (value: string) => stringify(value, { lineWidth: 0, blockQuote: false }).trimEnd();
const indented = (lines: string[]) => lines.map((line) => `  ${line}`);

export function configText(answers: Answers): string {
  const { stateDir, stores, fileStores, projects, projectFiles, backgroundOnly, bots } = answers;
  const [main, ...others] = stores;
  const sections = [
    [
      '# skillgate\'s config. After an edit, check it with "skillgate doctor".',
      '# A running "serve" picks up modes, rules and approvers. Platforms need a restart.',
    ],
    ["# Holds the ledger.", `state_dir: ${scalar(withTilde(stateDir))}`],
    main && [`# The store named "${DEFAULT_STORE}".`, "skills:", ...indented(storeLines(main, backgroundOnly, true))],
    others.length + fileStores.length > 0 && [
      "# More stores, with the same keys.",
      "stores:",
      ...indented(
        others.flatMap((store) => [`${scalar(store.name)}:`, ...indented(storeLines(store, backgroundOnly))]),
      ),
      ...indented(fileStores.flatMap(fileStoreLines)),
    ],
    projects.length > 0 && [
      "# The skills folders of every repository beneath these folders.",
      "projects:",
      ...indented([
        "under:",
        ...projects.map((folder) => `  - ${scalar(withTilde(folder))}`),
        ...(projectFiles.length > 0 ? ["files:", ...projectFiles.map((file) => `  - ${scalar(file)}`)] : []),
        "evolution_mode: confirm",
      ]),
    ],
    bots.length === 0 && [
      '# No platform is set up, so changes wait for "skillgate review". "skillgate init" adds one.',
    ],
    bots.length > 0 && [
      '# Only these people can decide from chat. To add one, have them send "/skills whoami" to the bot.',
      "approvers:",
      "  owner:",
      ...bots.map(({ platform, user }) => `    ${platform.name}: ${JSON.stringify(user.id)}`),
    ],
    ...bots.map((bot) => platformLines(bot, answers)),
  ];
  return `${sections.flatMap((lines) => (lines ? lines.join("\n") : [])).join("\n\n")}\n`;
}

function storeLines({ dir, isHermes }: NewStore, backgroundOnly: boolean, explained = false): string[] {
  const explain = (...lines: string[]) => (explained ? lines.map((line) => `# ${line}`) : []);
  return [
    `dir: ${scalar(withTilde(dir))}`,
    ...(isHermes ? ["host: hermes"] : []),
    ...explain("confirm waits for a person, auto writes at once, readonly writes nothing."),
    "evolution_mode: confirm",
    ...explain(
      "A change that nobody decides expires after this many days. 0 keeps it for ever.",
      "pending_ttl_days: 7",
    ),
    ...(backgroundOnly && isHermes
      ? [
          "rules:",
          "  # What Hermes changes while you talk to it goes live. Its background review and curator wait.",
          "  - { origin: assistant_tool, mode: auto }",
        ]
      : explain("Exceptions to the mode. The first match wins.", "rules:", '  - { skill: "prod-*", mode: readonly }')),
  ];
}

function fileStoreLines(store: NewFileStore): string[] {
  return [
    ...(store.isMemory ? ["# Plain additions go live, and come in one digest a day. Other changes wait."] : []),
    ...stringify({ [store.name]: sectionOf(store) }, { lineWidth: 0 })
      .trimEnd()
      .split("\n"),
  ];
}

function channelsOf({ place, memoryChat }: PairedBot, { stores, fileStores, projects }: Answers): string[] {
  if (!memoryChat) return [channelAt(place)];
  const namesOf = (some: { name: string }[]) => some.map(({ name }) => name);
  const shared = [
    DEFAULT_STORE,
    ...namesOf([...stores.slice(1), ...fileStores.filter(({ isMemory }) => !isMemory)]),
    ...(projects.length > 0 ? ["projects"] : []),
  ];
  return [channelAt(place, shared), channelAt(memoryChat, namesOf(fileStores.filter(({ isMemory }) => isMemory)))];
}

function channelAt({ channel, thread }: PairedBot["place"], stores?: string[]): string {
  const keys = [
    ...(thread ? [`thread: ${JSON.stringify(thread)}`] : []),
    ...(stores ? [`stores: [${stores.map(scalar).join(", ")}]`] : []),
  ];
  return keys.length > 0 ? `{ id: ${JSON.stringify(channel)}, ${keys.join(", ")} }` : JSON.stringify(channel);
}

function platformLines(bot: PairedBot, answers: Answers): string[] {
  const { platform, apiUrl, proxy } = bot;
  const secrets = secretsOf(bot);
  return [
    `${platform.name}:`,
    ...indented([
      "# From secrets.env beside this file, unless the environment sets it.",
      ...secrets.map(({ key, variable }) => `${key}: \${${variable}}`),
      ...(apiUrl ? [`api_url: ${scalar(apiUrl)}`] : []),
      ...(proxy && !secrets.some(({ key }) => key === "proxy") ? [`proxy: ${scalar(proxy)}`] : []),
      "# Where the cards go.",
      "channels:",
      ...channelsOf(bot, answers).map((channel) => `  - ${channel}`),
    ]),
  ];
}
