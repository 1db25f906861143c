# For a protected branch. Save as .github/workflows/promote.yaml, with submit and propose-promotions in .ci,
# and let Actions create pull requests. Each request holds one release, so merging it approves just that one.
# Start it by hand to propose a release by its id, or a rollback.
name: promote

on:
  push:
    branches: [main]
  schedule:
    - cron: "*/10 * * * *"
  workflow_dispatch:
    inputs:
      action: { type: choice, options: [approve, rollback], description: What to propose }
      app: { description: The app, required: true }
      stage: { description: The stage, required: true }
      release: { description: "To approve: the release's id" }

permissions:
  contents: write
  pull-requests: write

concurrency: promote-${{ inputs.action && github.run_id }}

jobs:
  promote:
    runs-on: ubuntu-latest
    env:
      ARGOCD_SERVER: ${{ vars.ARGOCD_SERVER }}
      ARGOCD_AUTH_TOKEN: ${{ secrets.ARGOCD_AUTH_TOKEN }}
      # A pull request that is opened with this token starts no other workflow. Use an app's token if yours must.
      GH_TOKEN: ${{ github.token }}
      PROTECTED: "true"
      APP: ${{ inputs.app }}
      STAGE: ${{ inputs.stage }}
      RELEASE: ${{ inputs.release }}
    steps:
      - uses: actions/checkout@v4
        with:
          ref: main
          fetch-depth: 0 # releases are read from the history

      - uses: argocd-fanout/argocd-fanout@TAG-OR-COMMIT # the one that your sidecar runs

      - name: Propose
        if: ${{ !inputs.action }}
        run: .ci/propose-promotions

      - name: Approve
        if: ${{ inputs.action == 'approve' }}
        run: .ci/submit "Promote $APP to $STAGE" promote "$APP" --to "$STAGE" --release "${RELEASE:?name the release}" --if-healthy

      - name: Roll back
        if: ${{ inputs.action == 'rollback' }}
        run: .ci/submit "Roll back $APP in $STAGE" rollback "$APP" "$STAGE"
