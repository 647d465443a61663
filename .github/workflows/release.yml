name: Release

# A tag gives a draft release. Run by hand, it only builds the archives and the wheels.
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
    timeout-minutes: 150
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
              MACOSX_DEPLOYMENT_TARGET=11.0 build --target aarch64-apple-darwin --target x86_64-apple-darwin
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
      - name: Build the Python wheel, and run the example with it
        run: |
          case $RUNNER_OS in
            macOS) MACOSX_DEPLOYMENT_TARGET=11.0 .ci/wheel "$BINARY" universal2-apple-darwin ;;
            Windows) RUSTFLAGS='-C target-feature=+crt-static' .ci/wheel "$BINARY" ;;
            *) .ci/wheel "$BINARY" ;;
          esac
      - name: Import the publisher's certificate, if there is one
        if: runner.os == 'macOS'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          if [ -z "$CERTIFICATE" ]; then
            echo "::warning::There is no MACOS_CERTIFICATE, so users must grant the permissions again after each update."
            exit
          fi
          keychain=$RUNNER_TEMP/signing.keychain-db file=$RUNNER_TEMP/certificate.p12 key=$(uuidgen)
          base64 --decode <<<"$CERTIFICATE" >"$file"
          security create-keychain -p "$key" "$keychain"
          security set-keychain-settings -lut 3600 "$keychain"
          security unlock-keychain -p "$key" "$keychain"
          security import "$file" -P "$PASSWORD" -f pkcs12 -T /usr/bin/codesign -k "$keychain"
          rm "$file"
          security set-key-partition-list -S apple-tool:,apple: -k "$key" "$keychain" >/dev/null
          security list-keychains -d user -s "$keychain"
          identity=$(security find-identity -v -p codesigning "$keychain" | awk '$1 == "1)" { print $2 }')
          [ -n "$identity" ] || { echo "::error::MACOS_CERTIFICATE holds no valid identity for signing code."; exit 1; }
          echo "MACOS_SIGNING_IDENTITY=$identity" >>"$GITHUB_ENV"
      - run: python3 .ci/release.py archive "$BINARY" --system ${{ matrix.system }}
      - name: Start the signed app through its link
        if: runner.os == 'macOS'
        run: |
          tar -xzf target/dist/chronicle-macos-universal.tar.gz -C "$RUNNER_TEMP"
          codesign --verify --strict "$RUNNER_TEMP/chronicle-macos-universal/Chronicle.app"
          "$RUNNER_TEMP/chronicle-macos-universal/chronicle" --version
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
