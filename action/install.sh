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
[[ -n $REPOSITORY${RELEASE_URL:-} ]] ||
    fail "A local copy of this action has no releases. Use it as OWNER/prmend@VERSION, or set release-url."
case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) target=x86_64-unknown-linux-gnu ;;
    Linux-ARM64) target=aarch64-unknown-linux-gnu ;;
    macOS-X64) target=x86_64-apple-darwin ;;
    macOS-ARM64) target=aarch64-apple-darwin ;;
    *) fail "The action does not run on $RUNNER_OS $RUNNER_ARCH. Use a Linux or macOS runner." ;;
esac

archive=prmend-$version-$target.tar.gz
release=${RELEASE_URL:-$GITHUB_SERVER_URL/$REPOSITORY/releases/download/v$version}
release=${release%/}

get() {
    curl --fail --silent --show-error --location --proto-redir =https --retry 3 "$@"
}

# The token goes by stdin, as anyone on the machine can read arguments. curl does not pass it on to another host.
get_signed_in() {
    get --header @- --header "Accept: $1" "$GITHUB_API_URL/repos/$REPOSITORY/releases/$2" <<<"Authorization: Bearer $RELEASE_TOKEN"
}

# Only the API gives the files of a release that is not public.
get_from_api() {
    local id
    id=$(get_signed_in application/vnd.github+json "tags/v$version" |
        jq --exit-status --arg name "$1" '.assets[] | select(.name == $name) | .id') &&
        get_signed_in application/octet-stream "assets/$id" >"$1"
}

cd "$(mktemp -d "$RUNNER_TEMP/prmend.XXXXXX")"
for file in "$archive" SHA256SUMS; do
    if [[ -z ${RELEASE_URL:-} && -n ${RELEASE_TOKEN:-} ]] && get_from_api "$file"; then continue; fi
    get --output "$file" "$release/$file" ||
        fail "Could not download $release/$file. Check the input version. If the release is private, install jq and set release-token. If it is on another server, set release-url."
done

expected=$(tr -d '\r*' <SHA256SUMS | awk -v name="$archive" '$2 == name { print $1 }')
actual=$(if command -v sha256sum >/dev/null; then sha256sum "$archive"; else shasum -a 256 "$archive"; fi)
[[ ${actual%% *} == "$expected" ]] || fail "$archive does not match SHA256SUMS, so it was not installed."

tar -xzf "$archive"
program=$(find "$PWD" -maxdepth 2 -type f -name prmend)
[[ -x $program ]] || fail "$archive holds no program named prmend."
echo "program=$program" >>"$GITHUB_OUTPUT"
dirname "$program" >>"$GITHUB_PATH"
