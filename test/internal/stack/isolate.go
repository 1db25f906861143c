//go:build e2e

package stack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// workDirVariable is set only inside the network namespace.
const workDirVariable = "ARGOCD_FANOUT_E2E_DIR"

// Main runs a package's tests in a network namespace that has only loopback, because Argo CD's
// controller binds its metrics port on every interface. It returns the exit status.
func Main(m *testing.M) int {
	run := reexecute
	if os.Getenv(workDirVariable) != "" {
		run = func() (int, error) {
			if err := raiseLoopback(); err != nil {
				return 0, fmt.Errorf("bringing up loopback: %w", err)
			}
			defer stopPrograms()
			return m.Run(), nil
		}
	}
	status, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return status
}

func reexecute() (int, error) {
	// Whatever needs the network is fetched now, and found in Go's caches later.
	if _, err := fixture.Build(); err != nil {
		return 0, err
	}
	if _, err := externalSecretsDir(); err != nil {
		return 0, err
	}
	dir, err := os.MkdirTemp("", "e2e")
	if err != nil {
		return 0, err
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), workDirVariable+"="+dir)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = newNetworkNamespace()
	var exit *exec.ExitError
	if err := runAsGroup(cmd); err != nil && !errors.As(err, &exit) {
		return 0, errors.Join(fmt.Errorf("the tests need a network namespace: %w", err), os.RemoveAll(dir))
	}
	if exit == nil {
		return 0, os.RemoveAll(dir)
	}
	if os.RemoveAll(dir+"/run") != nil || os.Remove(dir) != nil {
		fmt.Fprintf(os.Stderr, "Argo CD's logs are in %s/log\n", dir)
	}
	return 1, nil
}

// runAsGroup runs a command and then ends whatever it left behind, as a test that times out does.
func runAsGroup(cmd *exec.Cmd) error {
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cmd.SysProcAttr.Setpgid = true
	if err := cmd.Start(); err != nil {
		return err
	}
	endGroup := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	defer endGroup()
	defer context.AfterFunc(interrupted, endGroup)()
	return cmd.Wait()
}

func newNetworkNamespace() *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNET, Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() != 0 {
		attr.Cloneflags |= syscall.CLONE_NEWUSER
		attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return attr
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
