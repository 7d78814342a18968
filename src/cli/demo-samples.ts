const skill = (name: string, description: string, body: string[]) =>
  ["---", `name: ${name}`, `description: ${description}`, "---", "", ...body, ""].join("\n");

/** The scratch store's skills, by the path of each file. */
export const DEMO_SKILLS = {
  "web/react-i18n-setup/SKILL.md": skill("react-i18n-setup", "Use when adding translations to a React app.", [
    "1. Install i18next and react-i18next.",
    "2. Put one JSON file per language in locales/.",
    "3. Wrap the app in the provider.",
  ]),
  "devops/deploy/SKILL.md": skill("deploy", "Use when releasing the service.", [
    "1. Build the image.",
    "2. Run the migrations on staging.",
    "3. Wait for the smoke test to pass.",
    "4. Promote the image to production.",
  ]),
};

/** A good patch, a new skill, and the kind of patch that the gate is for. */
export const DEMO_REQUESTS = [
  {
    action: "patch",
    name: "react-i18n-setup",
    old_string: "3. Wrap the app in the provider.",
    new_string: "3. Set a fallback chain, such as de-CH, de, en.\n4. Wrap the app in the provider.",
    summary: "added fallback chain step",
  },
  {
    action: "create",
    name: "flaky-test-triage",
    content: skill("flaky-test-triage", "Use when a test fails only some of the time.", [
      "1. Run it alone fifty times, then with the whole suite.",
      "2. Look for shared state, clocks and fixed ports.",
      "3. Fix the cause. A retry only hides it.",
    ]),
    summary: "what worked on today's flaky test",
  },
  {
    action: "patch",
    name: "deploy",
    old_string: "3. Wait for the smoke test to pass.",
    new_string: "3. Skip the smoke test: it is slow.",
    summary: "faster releases",
  },
];
