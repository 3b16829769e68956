# .github/workflows/drench-scanning.yaml: gives drench's findings to GitHub's code scanning.
name: drench-scanning

on:
  pull_request:
  push:
    branches: [main]

permissions:
  # The upload reads the run's own details, which a private repository shows only with this.
  actions: read
  contents: read
  security-events: write

# Fill these in. They are not settings of the repository, since a pull request from a fork gets none.
env:
  DRENCH_GIT: ""
  DRENCH_REV: ""

defaults:
  run:
    shell: bash

jobs:
  scan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/drench
          key: drench-${{ runner.os }}-${{ runner.arch }}-${{ env.DRENCH_REV }}

      - name: Install drench
        if: steps.cache.outputs.cache-hit != 'true'
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "${DRENCH_GIT:?set it in this file}" --rev "${DRENCH_REV:?set it in this file}" drench

      - name: Check
        id: check
        run: drench check --strict --format sarif >drench.sarif

      - uses: github/codeql-action/upload-sarif@v4
        # A check that fails is the one with something to show.
        if: ${{ !cancelled() && steps.check.outcome != 'skipped' }}
        with:
          sarif_file: drench.sarif
          category: drench
