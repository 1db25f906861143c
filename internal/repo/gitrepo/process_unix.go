//go:build unix

package gitrepo

import (
	"os/exec"
	"syscall"
)

// stopWithChildren gives git a session of its own. A time-out then also ends the ssh or HTTP helper
// that it started, and ssh has no terminal on which to wait for an answer.
func stopWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}
