//go:build e2e

// Package e2e holds the tests that need programs besides Go and git; see docs/testing.md.
package e2e

import (
	"os"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func TestMain(m *testing.M) { os.Exit(stack.Main(m)) }
