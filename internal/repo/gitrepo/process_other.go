//go:build !unix

package gitrepo

import "os/exec"

// stopWithChildren keeps the default, which ends git alone: there are no process groups here.
func stopWithChildren(*exec.Cmd) {}
