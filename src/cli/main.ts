#!/usr/bin/env node
import { CommanderError } from "commander";
import { ConfigError } from "../config/error.js";
import { codeOf, Fault, messageOf } from "../skills/fault.js";
import { EXIT } from "./exit.js";
import { createProgram } from "./program.js";

// A reader such as `head` that has seen enough is no fault, and must not cut a decision short.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") process.exitCode = EXIT.fault;
  });
}

try {
  await createProgram().parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  } else {
    const { warn } = await import("./output.js");
    const isSystems = error instanceof Error && "syscall" in error;
    if (error instanceof ConfigError || error instanceof Fault) warn(error.message);
    else if (isSystems) warn(`${messageOf(error)}. Check that path and its permissions, and try again.`);
    else
      warn(
        `Something went wrong inside skillgate. Please report this:\n${error instanceof Error ? error.stack : error}`,
      );
    process.exitCode = error instanceof ConfigError ? EXIT.usage : EXIT.fault;
  }
}
