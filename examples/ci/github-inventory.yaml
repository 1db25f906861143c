# Save as .github/workflows/inventory.yaml in the config repo, and let Actions create pull requests.
# Each night it proposes the clusters that Argo CD has gained, changed or lost. The token needs `clusters, get` and
# `applications, get`, and git must be able to read the repos that the fleet lists.
name: inventory

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write

concurrency: inventory

jobs:
  sync:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your sidecar runs

      - name: Propose the inventory
        env:
          ARGOCD_SERVER: ${{ vars.ARGOCD_SERVER }}
          ARGOCD_AUTH_TOKEN: ${{ secrets.ARGOCD_AUTH_TOKEN }}
          # A pull request that is opened with this token starts no other workflow. Use an app's token if yours must.
          GH_TOKEN: ${{ github.token }}
        run: |
          argocd-fanout cluster sync --prune >"$RUNNER_TEMP/effect"
          cat "$RUNNER_TEMP/effect"
          # One branch always holds the latest proposal, so that a stale one cannot be merged.
          branch=argocd-fanout/inventory
          open=$(gh pr list --head "$branch" --json number --jq '.[].number')
          git add --all
          if git diff --cached --quiet; then
            [ -z "$open" ] || gh pr close "$open" --delete-branch
            exit
          fi
          git -c user.name=argocd-fanout -c user.email=argocd-fanout@users.noreply.github.com \
            commit --message "Sync the inventory with Argo CD"
          git push --force origin "HEAD:refs/heads/$branch"
          # Indented, the text is shown as it is.
          head -c 50000 "$RUNNER_TEMP/effect" | sed 's/^/    /' >"$RUNNER_TEMP/body"
          if [ -n "$open" ]; then
            gh pr edit "$open" --body-file "$RUNNER_TEMP/body"
          else
            gh pr create --head "$branch" --title "Sync the inventory with Argo CD" --body-file "$RUNNER_TEMP/body"
          fi
