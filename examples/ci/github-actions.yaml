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

      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false

      - uses: actions/cache@v4
        with:
          key: argocd-fanout-${{ github.run_id }}
          restore-keys: argocd-fanout-
          path: |
            ~/.cache/argocd-fanout
            ~/.cache/go-build
            ~/go/pkg/mod

      - name: Install
        # Pin the version that your sidecar runs.
        run: go install github.com/argocd-fanout/argocd-fanout/cmd/argocd-fanout@latest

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
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --edit-last --create-if-none --body-file "$RUNNER_TEMP/diff.md"
