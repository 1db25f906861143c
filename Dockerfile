ARG GO_IMAGE=golang:1.26-alpine
ARG BASE_IMAGE=alpine:3.22

# The compiler runs natively and cross-compiles, so that an arm64 image needs no emulated build.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH \
    go build -ldflags "-s -w -X main.version=$VERSION" -o /out/argocd-fanout ./cmd/argocd-fanout

FROM $BASE_IMAGE
# git reads a chart at another revision, and with ssh it fetches repos for `serve`. ssh needs a named user.
RUN apk add --no-cache git openssh-client \
    && echo 'argocd:x:999:999::/home/argocd:/sbin/nologin' >> /etc/passwd
COPY --from=build /out/argocd-fanout /usr/local/bin/argocd-fanout
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# Only /tmp needs to be writable.
ENV XDG_CACHE_HOME=/tmp/cache
USER 999:999
ENTRYPOINT ["argocd-fanout"]
