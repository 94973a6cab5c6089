// Parses each `PARSER:FILE` argument, and prints a line for each file that does not parse.
const { spawnSync } = require("node:child_process");
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { createRequire } = require("node:module");
const os = require("node:os");
const path = require("node:path");

const requireOwn = createRequire(path.resolve("package.json"));
const { paths: packageFolders } = /** @type {NodeJS.Module} */ (/** @type {unknown} */ (module));
// A member's own tools may have been hoisted to a folder above it.
const bins = packageFolders.map((folder) => path.join(folder, ".bin"));
const env = { ...process.env, PATH: [...bins, process.env.PATH].join(path.delimiter) };

/**
 * Runs a command on a copy, in a folder where none of the project's settings can exclude it.
 * @param {string} command @param {string} name @param {string} text @param {Record<string, string>} settings
 */
function onCopy(command, name, text, settings = {}) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "syntax-"));
  for (const [file, content] of Object.entries({ ...settings, [name]: text })) {
    fs.writeFileSync(path.join(cwd, file), content);
  }
  const ran = spawnSync(`${command} ${name}`, { cwd, env, shell: true, encoding: "utf8", maxBuffer: Infinity });
  if (ran.status === 0) return;
  const said = `${ran.stdout}${ran.stderr}`;
  const line = said.match(/source(?:\.\w+)+(?:[:(]|,line=|\n +)(\d+)/)?.[1];
  const message = said.match(/(?:SyntaxError: |error TS\d+: |Parsing error: |title=parse.*::|^error: )(.*)/m)?.[1];
  throw { line, message: message ?? said };
}

/** @typedef {{ line?: number | string, start?: { line: number }, loc?: { line: number }, message: string }} Thrown */

/** @type {Record<string, (name: string, text: string) => void>} */
const parsers = {
  node(name, text) {
    const isModule = name.endsWith(".mjs") || (name.endsWith(".js") && /^(import|export)\b(?!\()/m.test(text));
    try {
      onCopy("node --check", isModule ? "source.mjs" : "source.cjs", text);
    } catch (complaint) {
      if (isModule || name.endsWith(".cjs")) throw complaint;
      onCopy("node --check", "source.mjs", text);
    }
  },
  bun: (name, text) => onCopy("bun build --no-bundle", name, text),
  tsc: (name, text) => onCopy("tsc --listFilesOnly --noEmit --noResolve --noLib --allowJs --jsx preserve", name, text),
  biome: (name, text) => onCopy("biome format --write --reporter=github", name, text),
  eslint(_, text) {
    const parserOptions = { ecmaVersion: "latest", sourceType: "module", ecmaFeatures: { jsx: true } };
    onCopy("eslint --no-inline-config", "source.js", text, {
      "eslint.config.js": `module.exports = ${JSON.stringify([{ languageOptions: { parserOptions } }])};`,
      ".eslintrc.json": JSON.stringify({ root: true, parserOptions }),
    });
  },
  babel(_, text) {
    // It comes with another package, so pnpm keeps it out of sight.
    const paths = packageFolders.map((folder) => path.join(folder, ".pnpm"));
    const { parse } = require(requireOwn.resolve("@babel/parser", { paths }));
    try {
      parse(text, { sourceType: "unambiguous", plugins: ["jsx", "flow", "decorators-legacy"] });
    } catch (thrown) {
      const { loc, message } = /** @type {Thrown} */ (thrown);
      throw { line: loc?.line, message };
    }
  },
  vue(name, text) {
    const compiler = requireOwn("vue/compiler-sfc");
    const { errors, descriptor } = compiler.parse(text, { filename: name });
    if (errors.length > 0) throw { line: errors[0].loc?.start.line, message: errors[0].message };
    for (const { lang, content } of [descriptor.script, descriptor.scriptSetup].filter(Boolean)) {
      const plugins = ["decorators-legacy", ...(/^tsx?$/.test(lang) ? ["typescript"] : []), ...(lang === "ts" ? [] : ["jsx"])];
      compiler.babelParse(content, { sourceType: "module", plugins, allowUndeclaredExports: true });
    }
  },
  // A style may be written for a preprocessor.
  svelte: (_, text) => requireOwn("svelte/compiler").parse(text.replace(/<style[^>]* lang=[\s\S]*?<\/style>/, "")),
};

/**
 * The runtime is the judge of JavaScript, and the parser that is named gets only what seems to hold JSX or decorators.
 * @param {string} named @param {string} name @param {string} text
 */
function parsersFor(named, name, text) {
  if (!/\.[cm]?js$/.test(name)) return [named];
  const runtime = process.versions.bun ? "bun" : "node";
  return named !== runtime && /<\/|\/>|^\s*@/m.test(text) ? [runtime, named] : [runtime];
}

/**
 * The complaint of the last parser, unless one accepts the text.
 * @param {string} name @param {string} text @param {string[]} candidates
 * @returns {{ parser: string, line: number | string, message: string } | undefined}
 */
function complaintAbout(name, text, [parser, ...others]) {
  try {
    parsers[parser](name, text);
  } catch (thrown) {
    const { line, start, message } = /** @type {Thrown} */ (thrown);
    return others.length > 0 ? complaintAbout(name, text, others) : { parser, line: line ?? start?.line ?? 1, message };
  }
}

for (const [named, file] of process.argv.slice(1).map((word) => word.split(/:(.*)/))) {
  // A new file is absent from some runs.
  if (!fs.existsSync(file)) continue;
  const [name, text] = [`source${file.match(/(\.d)?\.\w+$/)?.[0]}`, fs.readFileSync(file, "utf8")];
  const complaint = complaintAbout(name, text, parsersFor(named, name, text));
  if (!complaint) continue;
  // With the digest, an edit to a file that did not parse before is a new complaint, and is not tolerated.
  const digest = createHash("sha256").update(text).digest("hex").slice(0, 7);
  const [said] = complaint.message.trim().split("\n");
  console.log(`${file}:${complaint.line}: ${complaint.parser} cannot parse it (content ${digest}): ${said}`);
  process.exitCode = 1;
}
