# .github/workflows/drench.yaml, for a repository that commits the tree beside its sources.
name: drench

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write

# One run at a time pushes, and a late run must not overwrite a newer comment.
concurrency:
  group: drench-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

# Fill these in. They are not settings of the repository, since a pull request from a fork gets none.
env:
  DRENCH_GIT: ""
  DRENCH_REV: ""

defaults:
  run:
    shell: bash

jobs:
  drench:
    runs-on: ubuntu-latest
    env:
      SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}/blob/${{ github.sha }}
    steps:
      - uses: actions/checkout@v5
        with:
          # The diff needs the merge base.
          fetch-depth: 0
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
        run: drench check --strict --format github

      - name: Compare the committed tree with its sources
        if: ${{ !cancelled() }}
        run: drench render --check

      - name: Write the page
        id: page
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        # Exit code 1 only says that there is a difference.
        run: |
          drench diff --digests --base "origin/$GITHUB_BASE_REF" --source-url "$SOURCE_URL" --format html >diff.html || [ $? = 1 ]

      - uses: actions/upload-artifact@v4
        id: upload
        if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        with:
          name: drench-diff
          path: diff.html
          overwrite: true

      - name: Write the comment
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          LINK: ${{ steps.upload.outputs.artifact-url }}
        run: |
          drench diff --digests --base "origin/$GITHUB_BASE_REF" --source-url "$SOURCE_URL" ${LINK:+--link "$LINK"} --format markdown >comment.md ||
            [ $? = 1 ] ||
            printf '<!-- drench diff -->\nThere is no diff, because drench failed. See the log of the checks.\n' >comment.md
          cat comment.md >>"$GITHUB_STEP_SUMMARY"

      - name: Post the comment
        # A fork's token cannot write, so its diff is only in the run's summary.
        if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          issues=repos/$GITHUB_REPOSITORY/issues
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- drench diff"))) | .id'
          id=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$NUMBER/comments" --field body=@comment.md
          fi

  publish:
    if: github.event_name == 'push' && vars.DRENCH_PUSH_TO != ''
    needs: drench
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
        with:
          # The newest commit, so that running an old job again rolls nothing back.
          ref: main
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
          drench check --strict --format github
          drench render --check
          drench push "$REPOSITORY" --also-tag "$(git rev-parse --short=12 HEAD)" ${COSIGN_KEY:+--sign-key env://COSIGN_KEY} |
            tee -a "$GITHUB_STEP_SUMMARY"
