# Pushing a tag publishes the archives and the image.
# Set the variables REGISTRY, IMAGE and REGISTRY_USER, and the secret REGISTRY_TOKEN.
name: release
on:
  push:
    tags: ["v*"]
permissions: {}
jobs:
  archives:
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test ./... && go -C test test ./...
      - run: go run ./tools/release "$GITHUB_REF_NAME"
        env:
          GOFLAGS: -trimpath
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
        env:
          GH_TOKEN: ${{ github.token }}
  image:
    needs: archives
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ${{ vars.REGISTRY }}
          username: ${{ vars.REGISTRY_USER }}
          password: ${{ secrets.REGISTRY_TOKEN }}
      - uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          build-args: VERSION=${{ github.ref_name }}
          tags: ${{ vars.REGISTRY }}/${{ vars.IMAGE }}:${{ github.ref_name }}
          push: true
