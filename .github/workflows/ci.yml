name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  # This runs in Debian, because Ubuntu's Chromium is a snap, which cannot run on the test desktop.
  linux:
    strategy:
      fail-fast: false
      matrix:
        script: [run, extended]
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          # .ci/semver reads the last release from the history.
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # The checks use micromamba to install Node and the other systems' Rust libraries.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/${{ matrix.script }}

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: cargo run --locked --bin chronicle -- doctor --self-test
      - run: ./dev test --locked
        if: ${{ !cancelled() }}
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: cargo run --locked --bin chronicle -- doctor --self-test
      - run: ./dev models
        shell: bash
      - run: cargo test --workspace --locked --no-fail-fast
        if: ${{ !cancelled() }}
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
