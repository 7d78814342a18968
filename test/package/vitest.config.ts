import { defineConfig } from "vitest/config";

// Apart from "npm test", since these need the npm registry and take minutes.
export default defineConfig({
  test: {
    include: ["test/package/*.slow.ts"],
    setupFiles: ["test/support/scratch-home.ts"],
    testTimeout: 120_000,
    hookTimeout: 900_000,
  },
});
