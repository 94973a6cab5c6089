#!/usr/bin/env bash
# Installs release $VERSION of $REPOSITORY for this runner, and gives its path as the output `program`.
set -euo pipefail

fail() {
    echo "::error::$1"
    exit 1
}

version=${VERSION:-}
version=${version#v}
[[ $version =~ ^[0-9][0-9A-Za-z.+-]*$ ]] || fail "The input version is not a version such as 0.1.0."
[[ -n $REPOSITORY ]] || fail "A local copy of this action has no releases. Use it as OWNER/prmend@VERSION."
case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) target=x86_64-unknown-linux-gnu ;;
    Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
    macOS-X64) target=x86_64-apple-darwin ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    *) fail "The action does not run on $RUNNER_OS $RUNNER_ARCH. Use a Linux or macOS runner." ;;
esac

archive=prmend-$version-$target.tar.gz
release=$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version
cd "$(mktemp -d "$RUNNER_TEMP/prmend.XXXXXX")"
for file in "$archive" SHA256SUMS; do
    curl --fail --silent --show-error --location --proto-redir =https --retry 3 --output "$file" "$release/$file" ||
        fail "Could not download $release/$file. Check the input version."
done

expected=$(tr -d '\r*' <SHA256SUMS | awk -v name="$archive" '$2 == name { print $1 }')
actual=$(if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi)
[[ ${actual%% *} == "$expected" ]] || fail "$archive does not match SHA256SUMS, so it was not installed."

tar -xzf "$archive"
program=$(find "$PWD" -maxdepth 2 -type f -name prmend)
[[ -x $program ]] || fail "$archive holds no program named prmend."
echo "program=$program" >>"$GITHUB_OUTPUT"
dirname "$program" >>"$GITHUB_PATH"
