# For a repo that the fleet lists. Save as .github/workflows/argocd-fanout.yaml there.
# github-actions.yaml has the steps for a comment and an HTML report.
name: argocd-fanout

on: pull_request

permissions:
  contents: read

jobs:
  review:
    runs-on: ubuntu-latest
    env:
      ARGOCD_FANOUT_FLEET_REPO: https://github.com/example/platform.git
      GH_TOKEN: ${{ secrets.FLEET_READ_TOKEN }} # may read the platform's repo
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the merge base, and the tags and branches that apps pin
          persist-credentials: false

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your generator runs

      - name: Log in
        run: gh auth setup-git

      - name: Validate
        run: argocd-fanout validate --format github

      - name: Compare
        run: argocd-fanout diff --base "origin/$GITHUB_BASE_REF" --workloads --fail-on delete -o markdown >>"$GITHUB_STEP_SUMMARY"
