name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: sudo apt-get update -qq && sudo apt-get install -qq lldb-19
      - run: .ci/run
        env:
          # The known failures are those of this version, and the runner has an older one too.
          OBJTAG_LLDB: lldb-19

  minimum-rust:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.100 --profile minimal
      - run: cargo +1.100 check --locked

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: cargo test --locked

  action:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, macos-26, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: ./
        with:
          adapter: python3 adapter.py
          working-directory: adapters/examples/python
