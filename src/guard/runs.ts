import type { TextSpan } from "./rule.js";

/**
 * Finds unbroken runs of at least `least` ASCII characters of one class. It looks at the far end of a would-be run
 * first, so it skips most of a text, where an expression would try every character.
 */
export function runFinder(member: RegExp, least: number): (text: string) => TextSpan[] {
  const members = Uint8Array.from({ length: 0x80 }, (_, code) => Number(member.test(String.fromCharCode(code))));
  return (text) => {
    const runs: TextSpan[] = [];
    for (let start = 0; start + least <= text.length; ) {
      let at = start + least - 1;
      for (; at >= start; at--) {
        const code = text.charCodeAt(at);
        if (code >= 0x80 || members[code] === 0) break;
      }
      if (at < start) {
        for (at = start + least; at < text.length; at++) {
          const code = text.charCodeAt(at);
          if (code >= 0x80 || members[code] === 0) break;
        }
        runs.push({ start, end: at });
      }
      start = at + 1;
    }
    return runs;
  };
}
