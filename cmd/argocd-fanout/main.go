// Command argocd-fanout expands .argocd.json files into an Argo CD Application per cluster.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	_ "github.com/argocd-fanout/argocd-fanout/internal/base/ballast"
	"github.com/argocd-fanout/argocd-fanout/internal/cli"
)

// version is set by the linker for a release.
var version string

func main() {
	// A reader that goes away then shows as a write error with a message, not as a silent death.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	status := cli.Main(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, version)
	os.Exit(status)
}
