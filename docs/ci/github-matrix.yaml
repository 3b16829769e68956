# .github/workflows/drench.yaml, for so many environments that several jobs should share them.
# For the comment with the diff, add the steps of github.yaml as one more job.
name: drench

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

# One run at a time pushes.
concurrency:
  group: drench-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/cache@v4
        id: cache
        with:
          path: ~/.cargo/bin/drench
          key: drench-${{ runner.os }}-${{ runner.arch }}-${{ vars.DRENCH_REV }}

      - name: Install drench
        if: steps.cache.outputs.cache-hit != 'true'
        env:
          SOURCE: ${{ vars.DRENCH_GIT }}
          REV: ${{ vars.DRENCH_REV }}
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "${SOURCE:?set DRENCH_GIT}" --rev "${REV:?set DRENCH_REV}" drench

      - name: Check
        run: drench check --shard "$SHARD" --strict --format github

      - name: Compare the committed tree with its sources
        if: ${{ !cancelled() }}
        run: drench render --shard "$SHARD" --check

  publish:
    # Every shard must have passed. Running an old job again publishes its old commit.
    if: github.event_name == 'push' && vars.DRENCH_PUSH_TO != ''
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/cache/restore@v4
        with:
          path: ~/.cargo/bin/drench
          key: drench-${{ runner.os }}-${{ runner.arch }}-${{ vars.DRENCH_REV }}
          fail-on-cache-miss: true

      - name: Log in to the registry
        env:
          TOKEN: ${{ github.token }}
        run: docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"

      - name: Push the artifacts
        env:
          REPOSITORY: ${{ vars.DRENCH_PUSH_TO }}
          COSIGN_KEY: ${{ secrets.COSIGN_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}
        run: |
          drench push "$REPOSITORY" --shard "$SHARD" --also-tag "$(git rev-parse --short=12 HEAD)" ${COSIGN_KEY:+--sign-key env://COSIGN_KEY} |
            tee -a "$GITHUB_STEP_SUMMARY"
