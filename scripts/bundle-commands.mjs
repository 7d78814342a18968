import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";

/*
 * Most of a command's time would go into loading hundreds of small modules, so the command runs from two bundles: the
 * hook's, main.js, and the program's, which that loads. They replace what tsc made of src/cli, and the library's
 * entry is bundled in the same way.
 */
const CLI = "dist/src/cli";
const BUNDLED_PACKAGES = ["commander", "zod", "yaml", "diff", "picomatch"];

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const shared = {
  outdir: CLI,
  write: false,
  allowOverwrite: true,
  bundle: true,
  platform: "node",
  external: Object.keys(dependencies).filter((name) => !BUNDLED_PACKAGES.includes(name)),
  // Names stay, for the stack in a bug report.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 400,
  logLevel: "warning",
};

const inParts = (entry, options) =>
  build({
    ...shared,
    entryPoints: [entry],
    outdir: dirname(entry),
    format: "esm",
    // What the source imports only when it needs it, such as a platform's SDK, stays in a part of its own.
    splitting: true,
    plugins: [keepEntryWhole(entry), keepOwnUrls(dirname(entry))],
    // For the bundled packages that are CommonJS.
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
    ...options,
  });

const program = await inParts(`${CLI}/program.js`, { outExtension: { ".js": ".mjs" } });
const library = await inParts("dist/src/index.js", { chunkNames: "library-[hash]" });
const hook = await build({
  ...shared,
  entryPoints: [`${CLI}/main.js`],
  // Node's loader of ES modules would take a third of the hook's time.
  format: "cjs",
  define: { "import.meta.url": "moduleUrl" },
  banner: { js: '"use strict"; const moduleUrl = require("node:url").pathToFileURL(__filename);' },
  plugins: [leaveDynamicImports(), keepOwnUrls(CLI)],
});
rmSync(CLI, { recursive: true });
mkdirSync(CLI);
for (const { path, contents } of [program, hook, library].flatMap(({ outputFiles }) => outputFiles))
  writeFileSync(path, contents);
writeFileSync(`${CLI}/package.json`, '{ "type": "commonjs" }\n');
const licences = BUNDLED_PACKAGES.map((name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`);
writeFileSync(`${CLI}/LICENSES.txt`, licences.join("\n\n"));

/** Of all that the hook's modules import on demand, it only ever asks for the program. */
function leaveDynamicImports() {
  const onResolve = ({ kind, path }) =>
    kind === "dynamic-import" ? { path: path.replace(/js$/, "mjs"), external: true } : undefined;
  return { name: "leave-dynamic-imports", setup: (bundler) => bundler.onResolve({ filter: /./ }, onResolve) };
}

/**
 * esbuild makes a part for each set of modules that the same imports share, and the program would start with some fifty
 * files. If all that is imported on demand also imports the entry, what the entry always needs stays in one.
 */
function keepEntryWhole(entry) {
  const onResolve = ({ kind, path, resolveDir }) =>
    kind === "dynamic-import" ? { path: relative(".", join(resolveDir, path)), namespace: "part" } : undefined;
  const onLoad = ({ path }) => ({
    contents: `import "./${entry}"; export * from ${JSON.stringify(`./${path}`)};`,
    resolveDir: ".",
  });
  return {
    name: "keep-entry-whole",
    setup(bundler) {
      bundler.onResolve({ filter: /^\./ }, onResolve);
      bundler.onLoad({ filter: /./, namespace: "part" }, onLoad);
    },
  };
}

/** A module that finds a worker or a plugin beside itself still looks where tsc has put it. */
function keepOwnUrls(outdir) {
  const onLoad = ({ path }) => {
    const url = `new URL(${JSON.stringify(relative(outdir, path).replaceAll("\\", "/"))}, import.meta.url).href`;
    return { contents: readFileSync(path, "utf8").replaceAll("import.meta.url", url) };
  };
  return {
    name: "keep-own-urls",
    setup: (bundler) => bundler.onLoad({ filter: /dist[\\/](?:src|adapters)[\\/].*\.js$/ }, onLoad),
  };
}
