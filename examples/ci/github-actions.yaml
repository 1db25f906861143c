# Save as .github/workflows/argocd-fanout.yaml in the config repo.
name: argocd-fanout

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: argocd-fanout-${{ github.ref }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the merge base, and the tags and branches that apps pin
          persist-credentials: false

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your sidecar runs

      - uses: actions/cache@v4
        with:
          key: charts-${{ github.run_id }}
          restore-keys: charts-
          path: ~/.cache/argocd-fanout

      - name: Validate
        run: argocd-fanout validate --revision "$GITHUB_BASE_REF" --format github

      - name: Compare
        id: compare
        env:
          # A reviewer lets a deletion through with this label.
          ALLOW_DELETE: ${{ contains(github.event.pull_request.labels.*.name, 'allow-delete') }}
        run: |
          compare=(argocd-fanout diff --base "origin/$GITHUB_BASE_REF" --revision "$GITHUB_BASE_REF" --workloads)
          # An Application that fails to render is in the reports, and fails the last command.
          "${compare[@]}" -o markdown >"$RUNNER_TEMP/diff.md" || true
          "${compare[@]}" -o html >"$RUNNER_TEMP/diff.html" || true
          if [ -s "$RUNNER_TEMP/diff.md" ]; then
            cat "$RUNNER_TEMP/diff.md" >>"$GITHUB_STEP_SUMMARY"
            echo reported=true >>"$GITHUB_OUTPUT"
          fi
          [ "$ALLOW_DELETE" = true ] || compare+=(--fail-on delete)
          "${compare[@]}"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.compare.outputs.reported }}
        with:
          name: argocd-fanout-diff
          path: ${{ runner.temp }}/diff.html

      - name: Comment
        # A fork's token may not write. Its report is in the job's summary.
        if: ${{ !cancelled() && steps.compare.outputs.reported && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        # Every workflow comments under one name, so a marker tells which comment is this one's to replace.
        run: |
          marker='<!-- argocd-fanout diff -->'
          issues="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues"
          api() { curl --fail --silent --show-error --header @<(echo "Authorization: Bearer $TOKEN") "$@"; }
          for ((page = 1; ; page++)); do
            comments=$(api "$issues/$NUMBER/comments?per_page=100&page=$page")
            id=$(jq --arg marker "$marker" \
              'first(.[] | select(.user.login == "github-actions[bot]" and (.body | startswith($marker))).id)' <<<"$comments")
            if [ -n "$id" ] || [ "$(jq length <<<"$comments")" -lt 100 ]; then break; fi
          done
          request=("$issues/$NUMBER/comments")
          [ -z "$id" ] || request=(--request PATCH "$issues/comments/$id")
          jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$RUNNER_TEMP/diff.md" |
            api --output /dev/null --json @- "${request[@]}"
