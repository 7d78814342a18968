import { startTelegramFake } from "../fakes/telegram.js";
import { adapterContract } from "./contract.js";

adapterContract(startTelegramFake);
