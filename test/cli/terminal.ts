const SCRIPT = `
import os, pty, sys
command = ["sh", "-c", 'stty cols 200 rows 50; exec "$@"', "sh", *sys.argv[1:]]
sys.exit(os.waitstatus_to_exitcode(pty.spawn(command)))`;

/** The arguments with which python3 runs this command in a terminal. Node cannot open one by itself. */
export const inTerminal = (...command: string[]) => ["-c", SCRIPT, ...command];
