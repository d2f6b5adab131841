name: Nightly fuzzing

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache/restore@v6
        with:
          path: fuzz/corpus
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-${{ matrix.shard }}-
      - run: fuzz/overnight --time 5h --shard ${{ matrix.shard }}/4
      - uses: actions/cache/save@v6
        if: always()
        with:
          path: fuzz/corpus
          key: corpus-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: failure()
        with:
          name: findings-${{ matrix.shard }}
          path: fuzz/findings
