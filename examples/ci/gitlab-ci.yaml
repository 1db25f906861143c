# Include from .gitlab-ci.yml in the config repo, with a copy of templates/argocd-fanout.yml.
# For the comment, put a project access token with the scope "api" in the masked variable FANOUT_COMMENT_TOKEN.
argocd-fanout:
  extends: .argocd-fanout
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - hash jq || { apt-get update -qq && apt-get install -y -qq jq; }
    # The findings, as Code Quality annotations and in the log.
    - |
      mkdir -p fanout-report
      echo /fanout-report/ >>.git/info/exclude
      argocd-fanout validate --revision "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" --format json >fanout-report/findings.json || true
      jq '[.findings[] | select(.path) | {
        description: .message, check_name: .code, fingerprint: ([.path, .line, .column, .code] | tojson | @base64),
        severity: {error: "blocker", warning: "minor", note: "info"}[.severity], location: {path, lines: {begin: (.line // 1)}}
      }]' fanout-report/findings.json >fanout-report/code-quality.json
    - argocd-fanout validate --revision "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    # An Application that fails to render is in the reports, and fails the last command.
    - |
      # A merged-results pipeline has the target branch merged in, and what that gained is no part of this request.
      base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      compare=(argocd-fanout diff --base "$base" --revision "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" --workloads)
      "${compare[@]}" -o markdown >fanout-report/diff.md || true
      "${compare[@]}" -o html >fanout-report/diff.html || true
    - |
      if [ -n "$FANOUT_COMMENT_TOKEN" ] && [ -s fanout-report/diff.md ]; then
        curl --fail --silent --show-error --output /dev/null --data-urlencode body@fanout-report/diff.md \
          --header @<(echo "PRIVATE-TOKEN: $FANOUT_COMMENT_TOKEN") \
          "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      fi
    # A reviewer lets a deletion through with the label allow-delete, and a new pipeline.
    - |
      [[ ",$CI_MERGE_REQUEST_LABELS," == *,allow-delete,* ]] || compare+=(--fail-on delete)
      "${compare[@]}"
  artifacts:
    when: always
    expose_as: Argo CD diff
    paths: [fanout-report/diff.html]
    reports:
      codequality: fanout-report/code-quality.json
