/** Goes before a command. Root may write anywhere, unless it gives that power up. */
export const OBEYING_PERMISSIONS = process.getuid?.() === 0 ? ["setpriv", "--bounding-set=-dac_override"] : [];
