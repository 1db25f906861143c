# For a protected branch. Save as .github/workflows/promote.yaml in the config repo, and let Actions create pull requests.
# Each app whose gate is open gets a pull request for its next step. Merging it is the approval.
name: promote

on:
  schedule:
    - cron: "*/10 * * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: promote

jobs:
  promote:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        app: [cart]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your sidecar runs

      - name: Propose the next step
        env:
          ARGOCD_SERVER: ${{ vars.ARGOCD_SERVER }}
          ARGOCD_AUTH_TOKEN: ${{ secrets.ARGOCD_AUTH_TOKEN }}
          # A pull request that is opened with this token starts no other workflow. Use an app's token if yours must.
          GH_TOKEN: ${{ github.token }}
          APP: ${{ matrix.app }}
        run: |
          argocd-fanout promote "$APP" --if-healthy >"$RUNNER_TEMP/effect" || [ $? = 4 ]
          git diff --quiet && exit
          # The branch is named after the change, so that a step is proposed once.
          branch="promote/$APP-$(git diff | git hash-object --stdin | cut -c1-8)"
          git ls-remote --exit-code origin "refs/heads/$branch" && exit
          git -c user.name=argocd-fanout -c user.email=argocd-fanout@users.noreply.github.com \
            commit --all --message "Promote $APP" --message "$(cat "$RUNNER_TEMP/effect")"
          git push origin "HEAD:refs/heads/$branch"
          gh pr create --head "$branch" --title "Promote $APP" --body-file "$RUNNER_TEMP/effect"
