# .gitlab-ci.yml, for a repository that commits the tree beside its sources.
workflow:
  rules:
    # Merged results and merge trains too.
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

# Fill these in. They are not settings of the project, since the pipeline of a fork gets none.
variables:
  DRENCH_GIT: ""
  DRENCH_REV: ""

default:
  image: rust:1.95
  interruptible: true
  cache:
    key: drench-$DRENCH_REV
    paths: [.drench-tools]
    when: always
  before_script:
    - export PATH="$CI_PROJECT_DIR/.drench-tools/bin:$PATH"
    - command -v drench || cargo install --locked --root .drench-tools --git "${DRENCH_GIT:?}" --rev "${DRENCH_REV:?}" drench

check:
  script:
    - |
      status=0
      drench check --strict || status=$?
      drench render --check || status=$?
      exit "$status"

diff:
  rules:
    - if: $CI_MERGE_REQUEST_IID && $CI_MERGE_REQUEST_EVENT_TYPE != "merge_train"
  variables:
    # The diff needs the merge base.
    GIT_DEPTH: "0"
  artifacts:
    expose_as: drench diff
    paths: [diff.html]
  script:
    - command -v jq || { apt-get update -q && apt-get install -qy jq; }
    # Exit code 1 only says that there is a difference.
    - |
      flags=(--digests --base "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}")
      flags+=(--source-url "$CI_PROJECT_URL/-/blob/$CI_COMMIT_SHA")
      failed=0
      drench diff "${flags[@]}" --format html >diff.html || [ $? = 1 ] || failed=1
      drench diff "${flags[@]}" --link "$CI_JOB_URL/artifacts/file/diff.html" --format markdown >comment.md ||
        [ $? = 1 ] ||
        printf '<!-- drench diff -->\nThere is no diff, because drench failed. See the log of the pipeline.\n' >comment.md
    - |
      if [ -n "${DRENCH_COMMENT_TOKEN:-}" ]; then
        api() { curl --silent --show-error --fail --header "PRIVATE-TOKEN: $DRENCH_COMMENT_TOKEN" "$@"; }
        notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
        me=$(api "$CI_API_V4_URL/user" | jq .id)
        ours='first(.[] | select(.author.id == $me and (.body | startswith("<!-- drench diff"))) | .id)'
        for ((page = 1; ; page++)); do
          listed=$(api "$notes?sort=asc&per_page=100&page=$page")
          id=$(jq --argjson me "$me" "$ours" <<<"$listed")
          if [ -n "$id" ] || [ "$(jq length <<<"$listed")" -lt 100 ]; then break; fi
        done
        method=POST
        [ -z "$id" ] || method=PUT
        api --request "$method" --data-urlencode body@comment.md --output /dev/null "$notes${id:+/$id}"
      fi
    - exit "$failed"

publish:
  stage: deploy
  rules:
    - if: $DRENCH_PUSH_TO && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # One push at a time, and never half of one.
  resource_group: drench-push
  interruptible: false
  script:
    # Running an old job again must roll nothing back.
    - |
      newest=$(git ls-remote origin "refs/heads/$CI_DEFAULT_BRANCH" | cut -f 1)
      if [ "${newest:?}" != "$CI_COMMIT_SHA" ]; then
        echo 'The branch has moved on, and its own pipeline will push.'
        exit 0
      fi
    - |
      export DOCKER_CONFIG=$(mktemp -d)
      auth=$(printf '%s:%s' "$CI_REGISTRY_USER" "$CI_REGISTRY_PASSWORD" | base64 | tr -d '\n')
      printf '{"auths": {"%s": {"auth": "%s"}}}' "$CI_REGISTRY" "$auth" >"$DOCKER_CONFIG/config.json"
    # Since 18.6, GitLab by default expands nothing in a variable that is set in its interface.
    - |
      target=${DRENCH_PUSH_TO/'$CI_REGISTRY_IMAGE'/"$CI_REGISTRY_IMAGE"}
      target=${target/'${CI_REGISTRY_IMAGE}'/"$CI_REGISTRY_IMAGE"}
    - drench push "$target" --also-tag "$CI_COMMIT_SHORT_SHA" ${COSIGN_KEY:+--sign-key "$COSIGN_KEY"}
