//go:build e2e

package stack

import (
	"flag"
	"fmt"
	"testing"
	"time"
)

const pollInterval = 250 * time.Millisecond

var patience = flag.Duration("patience", 3*time.Minute, "how long to wait for each thing that Argo CD should do")

// Eventually waits until check returns nil, and otherwise fails the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(*patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", *patience, err)
		}
		time.Sleep(pollInterval)
	}
}

// Equal is a check for Eventually: it returns an error that names what differs.
func Equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s is %#v, want %#v", what, got, want)
	}
	return nil
}
