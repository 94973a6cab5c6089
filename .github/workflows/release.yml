name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.runner }}
    # Linux builds on Ubuntu 22.04, so that the binary needs no newer C library than 2.35.
    container: ${{ startsWith(matrix.runner, 'ubuntu') && 'buildpack-deps:jammy' || '' }}
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep links and line ends as they are committed
        run: git config --global core.symlinks true && git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install rustup in the container, and let git read the runner's checkout there
        if: runner.os == 'Linux'
        run: |
          curl --proto =https --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup update stable
      - run: scripts/package
      - run: scripts/check-package
      - name: The tag names the version that was built, which the action installs
        run: |
          ls target/dist/prmend-"${GITHUB_REF_NAME#v}"-*.tar.gz
          grep -qx "    default: ${GITHUB_REF_NAME#v}" action.yml
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/dist/*

  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum prmend* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes prmend* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
