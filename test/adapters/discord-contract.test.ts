import { startDiscordFake } from "../fakes/discord.js";
import { adapterContract } from "./contract.js";

adapterContract(startDiscordFake);
