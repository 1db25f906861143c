name: Install argocd-fanout
description: Put argocd-fanout on PATH, at the tag or commit at which this action is called.

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      env:
        VERSION: ${{ github.action_ref }}
      # A branch can move, so the key has the source as well as its name.
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$({ echo "$VERSION"; find go.mod go.sum cmd internal render -type f | sort | git hash-object --stdin-paths; } | git hash-object --stdin)
        echo "key=argocd-fanout-$RUNNER_OS-$RUNNER_ARCH-$digest" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/argocd-fanout" >>"$GITHUB_PATH"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/argocd-fanout

    - id: install
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        VERSION: ${{ github.action_ref }}
        RELEASES: ${{ github.server_url }}/${{ github.action_repository }}/releases/download
      # A release has an archive. Anything else is compiled, once.
      run: |
        mkdir -p "$RUNNER_TEMP/argocd-fanout"
        cd "$RUNNER_TEMP/argocd-fanout"
        archive="argocd-fanout_${VERSION}_$(sed 's/macOS/darwin/; s/X64/amd64/' <<<"${RUNNER_OS}_$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]').tar.gz"
        get() { curl --fail --silent --location --retry 3 --remote-name "$RELEASES/$VERSION/$1"; }
        if get checksums.txt && get "$archive"; then
          grep -F "  $archive" checksums.txt | shasum --algorithm 256 --check
          tar -xzf "$archive" argocd-fanout
          rm "$archive"
        else
          CGO_ENABLED=0 GOTOOLCHAIN=auto go -C "$GITHUB_ACTION_PATH" build -buildvcs=false \
            -ldflags "-X main.version=$VERSION" -o "$RUNNER_TEMP/argocd-fanout/" ./cmd/argocd-fanout
        fi

    # At once, since a job that fails later would save nothing.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        key: ${{ steps.source.outputs.key }}
        path: ${{ runner.temp }}/argocd-fanout
