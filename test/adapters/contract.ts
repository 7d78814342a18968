import { describe } from "vitest";
import type { FakePlatform } from "../fakes/platform.js";
import { failing } from "./contract/failing.js";
import { inspecting } from "./contract/inspecting.js";
import { listening } from "./contract/listening.js";
import { sending } from "./contract/sending.js";

/** What every adapter promises, checked through its real SDK against its platform's fake. */
export function adapterContract(startFake: () => Promise<FakePlatform>) {
  describe("the adapter contract", () => {
    describe("sending", () => sending(startFake));
    describe("listening", () => listening(startFake));
    describe("failing", () => failing(startFake));
    describe("inspecting", () => inspecting(startFake));
  });
}
