# Save as .github/workflows/rollout.yaml in the config repo. The job's token must be allowed to push to main.
name: rollout

on:
  push:
    branches: [main]
  schedule:
    - cron: "*/10 * * * *"
  workflow_dispatch:
    inputs:
      app: { description: The app to approve, required: true }
      approve: { description: The manual stage that it may enter, required: true }

permissions:
  contents: write

jobs:
  rollout:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # a rollback reads the release before from the history

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your sidecar runs

      - name: Roll out
        env:
          ARGOCD_SERVER: ${{ vars.ARGOCD_SERVER }}
          ARGOCD_AUTH_TOKEN: ${{ secrets.ARGOCD_AUTH_TOKEN }}
          APP: ${{ inputs.app }}
          APPROVE: ${{ inputs.approve }}
        run: |
          git config user.name argocd-fanout
          git config user.email argocd-fanout@users.noreply.github.com
          if [ -n "$APPROVE" ]; then
            argocd-fanout rollout "$APP" --approve "$APPROVE" --on-failure rollback
          else
            # "Not yet" is for the next run, and a freeze or a rejected release is no news. Only a failure fails the job.
            argocd-fanout rollout '*' --once --on-failure rollback -o json >"$RUNNER_TEMP/rollout.json" || [ -s "$RUNNER_TEMP/rollout.json" ]
            jq --exit-status 'all(.apps[].outcome; IN("complete", "stepped", "not-yet", "awaits-approval", "refused"))' "$RUNNER_TEMP/rollout.json"
          fi
