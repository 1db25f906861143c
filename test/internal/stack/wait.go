//go:build e2e

package stack

import (
	"flag"
	"fmt"
	"testing"
	"time"
)

const pollInterval = 250 * time.Millisecond

// When Argo CD misses an event, it catches up at its next poll, up to three minutes later. The default outlasts two.
var patience = flag.Duration("patience", 7*time.Minute, "how long to wait for each thing that Argo CD should do")

// Eventually waits until check returns nil, and otherwise fails the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	started, remarked := time.Now(), false
	for err := check(); err != nil; err = check() {
		if waited := time.Since(started); waited > *patience {
			t.Fatalf("after %s: %v", *patience, err)
		} else if waited > time.Minute && !remarked {
			remarked = true
			t.Logf("still waiting after a minute: %v", err)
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
