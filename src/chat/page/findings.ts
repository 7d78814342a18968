import type { Finding } from "../../guard/finding.js";
import { agentText, type Content, type Html, html } from "./html.js";

/** A finding with the anchor of its place among the lines. */
export interface PlacedFinding extends Finding {
  anchor: string;
}

export function toneOf({ allowed, severity }: Finding): string {
  return allowed ? "allowed" : severity;
}

function box(finding: Finding, place: Content, id?: string): Html {
  const { allowed, severity, message, rule } = finding;
  const label = allowed ? "Allowed by the operator" : severity === "dangerous" ? "Dangerous" : "Caution";
  return html`<aside class="${toneOf(finding)}"${id && html` id="${id}"`}><b>${label}</b> ${agentText(message, 300)} <small>${place}${agentText(rule, 60)}</small></aside>\n`;
}

export function findingInPlace(finding: PlacedFinding): Html {
  return box(finding, undefined, finding.anchor);
}

export function findingInSummary(finding: PlacedFinding, isInPlace: boolean): Html {
  const place = html`${agentText(finding.file, 200)}:${finding.line}`;
  return box(finding, [isInPlace ? html`<a href="#${finding.anchor}">${place}</a>` : place, " · "]);
}
