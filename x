#!/bin/sh
# Builds, runs and tests prmend from a fresh clone: ./x setup | demo | test | lint | install
set -eu
cd "$(dirname "$0")"

target=wasm32-unknown-unknown
# The host's build script looks here when its own compiler lacks the target.
conda_rust="$HOME/.cache/prmend-build/rust"
conda_version=1.96.0

has_target() {
    [ -d "$("$1" --print target-libdir --target $target 2>/dev/null)" ]
}

from_rustup() {
    command -v rustup >/dev/null || return 1
    # Behind a firewall that drops packets, rustup retries for many minutes.
    limit=$(command -v timeout >/dev/null && echo "timeout 60" || true)
    $limit rustup target add $target && has_target rustc
}

conda_create() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    "$conda" create --yes --quiet --override-channels --channel conda-forge --prefix "$@"
}

from_conda() {
    conda_create "$conda_rust" --no-deps \
        "rust=$conda_version" "rust-std-$target=$conda_version" \
        "rust-std-$(rustc --print host-tuple)=$conda_version" && has_target "$conda_rust/bin/rustc"
}

setup() {
    has_target rustc || has_target "$conda_rust/bin/rustc" || from_rustup || from_conda || {
        echo "error: Rust's $target target came from neither rustup nor conda-forge." >&2
        echo "Install rustup (https://rustup.rs) or micromamba, and run this again." >&2
        exit 1
    }
}

lint_workflows() (
    tools="$HOME/.cache/prmend-build/actionlint"
    [ -x "$tools/bin/actionlint" ] || conda_create "$tools" actionlint=1.7.12 shellcheck || true
    PATH="$tools/bin:$PATH"
    command -v actionlint >/dev/null && command -v shellcheck >/dev/null || {
        echo "error: install actionlint and shellcheck, or micromamba to fetch them, and run this again." >&2
        exit 1
    }
    shellcheck action/*.sh || exit
    # actionlint checks an action's metadata and inputs only where a workflow uses it by path.
    copy=$(mktemp -d) || exit
    trap 'rm -rf "$copy"' EXIT
    mkdir -p "$copy/.git" "$copy/.github/workflows" && cp action.yml "$copy" || exit
    for example in examples/ci/github-*.yml; do
        sed 's|OWNER/prmend@.*|./|' "$example" >"$copy/.github/workflows/${example##*/}" || exit
    done
    cd "$copy" && actionlint
)

task=${1:-}
[ $# -gt 0 ] && shift
case $task in
    setup) setup ;;
    demo) setup && cargo run --locked -- demo "$@" ;;
    lint) setup && lint_workflows && cargo fmt --all --check && cargo clippy --locked --workspace --all-targets -- -D warnings ;;
    test) setup && tests/verifiers/install-tools && tests/forges/gitea/install && cargo test --locked --workspace "$@" ;;
    install) setup && cargo install --locked --path host "$@" ;;
    *) echo "usage: ./x setup | demo | test | lint | install" >&2; exit 2 ;;
esac
