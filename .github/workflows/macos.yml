name: macOS

on:
  push:
    branches: [main]
  # The weekly run catches macOS updates on the runners.
  schedule:
    - cron: "43 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # The runner xcode-27 has macOS 27.
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel, macos-26, macos-26-intel, xcode-27]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: cargo test --locked

  foundation:
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel, macos-26, macos-26-intel, xcode-27]
        system: [macos]
        include:
          - { runner: macos-26, system: ios-simulator }
          - { runner: xcode-27, system: ios-simulator }
          # This is the only available system that uses the msb layout.
          - { runner: macos-15-intel, system: ios-simulator }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - run: cargo build --locked

      - name: Build the adapter, and the apps that leave a key
        if: matrix.system == 'macos'
        run: |
          cc -O2 -o foundation-adapter adapters/foundation/adapter.c
          cc -Wall -Wextra -Werror -o app adapters/foundation/test/app.c -framework Foundation -framework CoreFoundation
          swiftc -import-objc-header adapters/foundation/objtag_key.h -o swift-app adapters/foundation/test/app.swift
          ./swift-app

      - name: Build the adapter and the app, and boot a simulator for them
        if: matrix.system == 'ios-simulator'
        run: |
          build=(xcrun -sdk iphonesimulator cc -target "$(uname -m)-apple-ios14.0-simulator" -O2)
          "${build[@]}" -o foundation-adapter.ios adapters/foundation/adapter.c
          "${build[@]}" -o app.ios adapters/foundation/test/app.c -framework Foundation -framework CoreFoundation
          device=$(xcrun simctl list --json devices available |
            jq -er '[.devices[][] | select(.name | startswith("iPhone"))][0].udid')
          xcrun simctl bootstatus "$device" -b
          for program in foundation-adapter app; do
            printf '#!/bin/sh\nexec xcrun simctl spawn %q %q\n' "$device" "$PWD/$program.ios" >"$program"
            chmod +x "$program"
          done

      - name: Check
        run: >
          target/debug/objtag check --timeout 30s --save-observed observed.jsonl --html objtag.html
          --markdown "$GITHUB_STEP_SUMMARY" -- ./foundation-adapter

      - name: Fuzz
        if: ${{ !cancelled() }}
        run: target/debug/objtag fuzz --timeout 30s --cases 1000000 -- ./foundation-adapter

      - name: Read crashes back with the app's key
        if: ${{ !cancelled() }}
        run: adapters/foundation/test/key target/debug/objtag ./app

      # The observations are most useful when the run fails.
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: observed-${{ matrix.system }}-on-${{ matrix.runner }}
          if-no-files-found: error
          path: |
            observed.jsonl
            objtag.html
            objtag-failures.jsonl
