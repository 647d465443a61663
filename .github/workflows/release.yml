name: Release

# A tag gives a draft release. Run by hand, it only builds the archives.
on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # In Debian 12, so that the binary asks for no newer glibc than that has.
          - { system: linux-x86_64, os: ubuntu-24.04, container: 'rust:1.95-bookworm' }
          - { system: linux-aarch64, os: ubuntu-24.04-arm, container: 'rust:1.95-bookworm' }
          - { system: macos-universal, os: macos-latest }
          - { system: windows-x86_64, os: windows-latest }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - if: runner.os != 'Linux'
        uses: actions/setup-python@v6
        with:
          python-version: '3.13'
      - name: Build
        run: |
          build() { cargo build --locked --release --bin chronicle "$@"; }
          binary=target/release/chronicle
          case $RUNNER_OS in
            macOS)
              rustup target add aarch64-apple-darwin x86_64-apple-darwin
              build --target aarch64-apple-darwin --target x86_64-apple-darwin
              mkdir -p target/release
              lipo -create -output $binary target/*-apple-darwin/release/chronicle
              codesign --force --sign - $binary
              ;;
            Windows)
              # Otherwise it needs Microsoft's redistributable runtime.
              RUSTFLAGS='-C target-feature=+crt-static' build
              binary=$binary.exe
              ;;
            *) build ;;
          esac
          echo "BINARY=$binary" >>"$GITHUB_ENV"
      - name: Run the demo
        env:
          CHRONICLE_HOME: ${{ runner.temp }}/chronicle
        run: |
          "$BINARY" demo
          "$BINARY" context 'finish the Acme export' | grep -F export.ts
      - run: python3 .ci/release.py archive "$BINARY" --system ${{ matrix.system }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: target/dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v4
        with:
          path: target/dist
          merge-multiple: true
      - run: .ci/release.py assemble --tag "$GITHUB_REF_NAME"
      - name: Check that the files point here
        run: grep -F "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/" target/dist/server.json
      - run: .ci/release.py crates
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
