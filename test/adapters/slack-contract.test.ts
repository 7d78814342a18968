import { startSlackFake } from "../fakes/slack.js";
import { adapterContract } from "./contract.js";

adapterContract(startSlackFake);
