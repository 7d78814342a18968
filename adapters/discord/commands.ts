import { isDeepStrictEqual } from "node:util";
import {
  type APIApplicationCommand,
  type APIApplicationCommandOption,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  ApplicationIntegrationType,
  InteractionContextType,
  Routes,
} from "discord.js";
import { type CommandSpec, cutToFit } from "../../src/chat/adapter.js";
import type { Api } from "./api.js";

const NAME = "skills";
/** Discord takes 25 subcommands, and as many again in a group. */
const GROUP = "more";
const DESCRIPTION_LIMIT = 100;

interface InvokedOption {
  name: string;
  value?: unknown;
  focused?: boolean | undefined;
  options?: InvokedOption[] | undefined;
}

/** Global, so that it works in DMs. POST upserts this one command; PUT would wipe the application's others. */
export async function registerCommand(api: Api, applicationId: string, specs: readonly CommandSpec[]): Promise<void> {
  const route = Routes.applicationCommands(applicationId);
  const wanted = definition(specs);
  const existing = await api.request<APIApplicationCommand[]>("Get", route, "application commands");
  const current = existing.find(({ name, type }) => name === NAME && type === ApplicationCommandType.ChatInput);
  if (current && isDeepStrictEqual(essence(current), essence(wanted))) return;
  await api.request("Post", route, "application commands", { body: wanted });
}

/** Undefined for the application's other commands, which are not the gate's to answer. */
export function readInvocation(data: InvokedOption, specs: readonly CommandSpec[]) {
  if (data.name !== NAME) return undefined;
  const [first] = data.options ?? [];
  const { name = "", options = [] } = (first?.name === GROUP ? first.options?.[0] : first) ?? {};
  const parameters = specs.find((spec) => spec.name === name)?.parameters ?? [];
  const values = parameters.map((parameter) =>
    String(options.find((option) => option.name === parameter.name)?.value ?? "").trim(),
  );
  const given = values.slice(0, values.findLastIndex(Boolean) + 1);
  const focused = options.find((option) => option.focused);
  return {
    command: name,
    text: [name, ...given].join(" "),
    /** Left empty before a filled one, whose value would be read in its place. */
    skipped: parameters[given.indexOf("")]?.name,
    suggests: parameters.find((parameter) => parameter.name === focused?.name)?.suggests,
    typed: String(focused?.value ?? ""),
  };
}

function definition(specs: readonly CommandSpec[]) {
  const options = specs.filter(({ isSecondary }) => isSecondary).map(subcommand);
  const group = {
    type: ApplicationCommandOptionType.SubcommandGroup,
    name: GROUP,
    description: "More commands",
    options,
  };
  return {
    type: ApplicationCommandType.ChatInput,
    name: NAME,
    description: "Review an agent's skill changes",
    contexts: [InteractionContextType.Guild, InteractionContextType.BotDM],
    integration_types: [ApplicationIntegrationType.GuildInstall],
    options: [
      ...specs.filter(({ isSecondary }) => !isSecondary).map(subcommand),
      ...(options.length > 0 ? [group] : []),
    ],
  };
}

function subcommand(spec: CommandSpec): APIApplicationCommandOption {
  return {
    type: ApplicationCommandOptionType.Subcommand,
    name: spec.name,
    description: cutToFit(spec.description, DESCRIPTION_LIMIT),
    // Discord refuses a required option after an optional one.
    options: spec.parameters
      .toSorted((a, b) => Number(b.required) - Number(a.required))
      .map(({ name, description, required, suggests }) => ({
        type: ApplicationCommandOptionType.String,
        name,
        description: cutToFit(description, DESCRIPTION_LIMIT),
        required,
        ...(suggests && { autocomplete: true as const }),
      })),
  };
}

interface Definition {
  type: number;
  name: string;
  description: string;
  required?: boolean | undefined;
  autocomplete?: boolean | undefined;
  contexts?: number[] | null | undefined;
  options?: Definition[] | undefined;
}

/** Discord adds fields of its own to what it stores, and leaves out those that are false or empty. */
function essence({ type, name, description, required, autocomplete, contexts, options }: Definition): unknown {
  return [type, name, description, !!required, !!autocomplete, contexts?.toSorted(), (options ?? []).map(essence)];
}
