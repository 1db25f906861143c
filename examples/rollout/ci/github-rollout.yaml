# Takes each release through the stages. Save as .github/workflows/rollout.yaml, and submit as .ci/submit.
# The job's token must be allowed to push to main. Start it by hand to approve a release or to roll back.
name: rollout

on:
  push:
    branches: [main]
  workflow_run: # a push by a job's token starts no workflow
    workflows: [build]
    types: [completed]
  schedule:
    - cron: "*/10 * * * *"
  workflow_dispatch:
    inputs:
      action: { type: choice, options: [approve, rollback], description: What to do }
      app: { description: The app, required: true }
      stage: { description: The stage, required: true }
      release: { description: "To approve: the release's id, as the job's log shows it" }

permissions:
  contents: write

jobs:
  rollout:
    runs-on: ubuntu-latest
    env:
      ARGOCD_SERVER: ${{ vars.ARGOCD_SERVER }}
      ARGOCD_AUTH_TOKEN: ${{ secrets.ARGOCD_AUTH_TOKEN }}
      GIT_AUTHOR_NAME: ${{ github.actor }}
      GIT_AUTHOR_EMAIL: ${{ github.actor }}@users.noreply.github.com
      GIT_COMMITTER_NAME: argocd-fanout
      GIT_COMMITTER_EMAIL: argocd-fanout@example.com
      APP: ${{ inputs.app }}
      STAGE: ${{ inputs.stage }}
      RELEASE: ${{ inputs.release }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0 # releases are read from the history

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your sidecar runs

      - name: Roll out
        if: ${{ !inputs.action }}
        # "Not yet" is for the next run, and a freeze or a rejected release is no news. Only a failure fails the job.
        run: |
          argocd-fanout rollout '*' --once --on-failure rollback -o json >"$RUNNER_TEMP/rollout.json" || [ -s "$RUNNER_TEMP/rollout.json" ]
          jq --exit-status 'all(.apps[].outcome; IN("complete", "stepped", "not-yet", "awaits-approval", "refused"))' "$RUNNER_TEMP/rollout.json"

      - name: Approve
        if: ${{ inputs.action == 'approve' }}
        # With its id, no release that came after the one you looked at gets in.
        run: argocd-fanout rollout "$APP" --approve "$STAGE=${RELEASE:?name the release}" --on-failure rollback

      - name: Roll back
        if: ${{ inputs.action == 'rollback' }}
        run: .ci/submit "Roll back $APP in $STAGE" rollback "$APP" "$STAGE"
