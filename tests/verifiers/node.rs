use super::{assert_missing_tool_is_named, suggest};
use crate::support::cases;

const SUM: &str = "web/sum.ts";
const SOURCE: &str = "export function sum(a: number, b: number): number {\n\treturn b + a;\n}\n";
const TYPED: [(&str, &str); 4] = [
    ("web/package.json", "{}\n"),
    ("web/biome.json", "{}\n"),
    ("web/tsconfig.json", "{ \"compilerOptions\": { \"lib\": [\"es5\"] } }\n"),
    (SUM, SOURCE),
];

const PLAIN: &str = "exports.sum = (a, b) => b + a;\n";
const TEST: &str = "const { sum } = require('core');\nrequire('node:assert').equal(sum(1, 2), 3);\n";

#[test]
fn a_good_fix_lands_formatted() {
    suggest(&TYPED, SUM, 2, "  return a+b\n").lands(&SOURCE.replace("b + a", "a + b"), &["tsc (web)", "biome (web)"]);
}

#[test]
fn a_type_error_is_caught() {
    suggest(&TYPED, SUM, 2, "\treturn a > b;\n").fails("tsc (web)", "web/sum.ts:2: error TS2322");
}

#[test]
fn biome_catches_a_fix() {
    suggest(&TYPED, SUM, 2, "\tdebugger;\n\treturn a + b;\n")
        .fails("biome (web)", "web/sum.ts:2: lint/suspicious/noDebugger");
}

#[test]
fn an_old_lint_is_tolerated_and_a_new_one_is_not() {
    let config = "module.exports = [{ rules: { 'no-var': 'error', eqeqeq: 'error' } }];\n";
    let files = [("package.json", "{}"), ("eslint.config.js", config), ("a.js", "let a = 1;\nvar b = 2;\n")];
    suggest(&files, "a.js", 1, "let a = 1;\nlet c = a;\n").lands("let a = 1;\nlet c = a;\nvar b = 2;\n", &["eslint"]);
    suggest(&files, "a.js", 1, "let a = 1 == 2;\n").fails("eslint", "a.js:1: error Expected '==='");
}

/// Only an installed workspace lets `shop` import `core`.
fn a_dependent_catches_a_fix(manager: &str, version: &str, more: &[(&str, &str)], gate: &str) {
    let root =
        format!(r#"{{"name": "root", "private": true, "packageManager": "{manager}", "workspaces": ["pkg/*"]}}"#);
    let shop = format!(
        r#"{{"name": "shop", "version": "1.0.0", "scripts": {{"test": "node test.js"}}, "dependencies": {{"core": "{version}"}}}}"#
    );
    let files = [
        ("package.json", root.as_str()),
        ("pkg/core/package.json", r#"{"name": "core", "version": "1.0.0", "scripts": {"postinstall": "exit 1"}}"#),
        ("pkg/core/index.js", PLAIN),
        ("pkg/shop/package.json", &shop),
        ("pkg/shop/test.js", TEST),
    ];
    suggest(&[&files, more].concat(), "pkg/core/index.js", 1, "exports.sum = (a, b) => a * b;\n")
        .fails(gate, "pkg/shop/test.js:2");
}

const PNPM: (&str, &str) = ("pnpm-workspace.yaml", "packages:\n  - pkg/*\n");

cases! {
    a_dependent_catches_a_fix;
    with_npm: "npm@10.9.0", "1.0.0", &[], "npm test (pkg/shop)";
    with_pnpm: "pnpm@10.34.11", "workspace:*", &[PNPM], "pnpm test (pkg/shop)";
    with_yarn: "yarn@1.22.22", "1.0.0", &[], "yarn test (pkg/shop)";
    with_bun: "bun@1.5.0", "workspace:*", &[], "bun test (pkg/shop)";
    with_turbo: "pnpm@10.34.11", "workspace:*", &[PNPM, ("turbo.json", r#"{"tasks": {"test": {}}}"#)], "turbo test";
}

#[test]
fn a_suppression_is_refused() {
    suggest(&TYPED, SUM, 2, "\t// @ts-ignore\n\treturn a > b;\n").stays("manual", &["silences a lint"]);
}

#[test]
fn a_missing_tool_is_named() {
    assert_missing_tool_is_named(&TYPED, "tsc");
}
