/**
 * Every way a reader might take these bytes. The UTF-8 reading is always there, whatever the file claims to be, so a
 * byte order mark in front of plain text hides nothing; with its NULs dropped it also covers unmarked UTF-16 and -32.
 */
export function readingsOf(bytes: Buffer): string[] {
  const utf8 = withoutNuls(bytes).toString("utf8");
  const mark = bytes.length >= 2 ? bytes.readUInt16BE(0) : 0;
  if (mark !== 0xfffe && mark !== 0xfeff) return [utf8];
  const units = Buffer.from(bytes.subarray(2, bytes.length - (bytes.length % 2)));
  return [(mark === 0xfeff ? units.swap16() : units).toString("utf16le"), utf8];
}

function withoutNuls(bytes: Buffer): Buffer {
  if (!bytes.includes(0)) return bytes;
  const kept = Buffer.allocUnsafe(bytes.length);
  let length = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte) kept[length++] = byte;
  }
  return kept.subarray(0, length);
}
