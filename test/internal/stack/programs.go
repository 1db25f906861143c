//go:build e2e

package stack

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// A program is one of the stack's long-running processes.
type program struct {
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
}

// Server is a program that a test may kill, and start again.
type Server interface {
	Kill()
	Start(testing.TB)
}

// programs is written only under the stack's lock, or by a test that runs alone.
var programs []*program

// runDir returns a folder, created if need be, for the stack's state.
func runDir(t testing.TB, name string) string {
	t.Helper()
	dir := filepath.Join(os.Getenv(workDirVariable), "run", name)
	fixture.Must(t, os.MkdirAll(dir, 0o700))
	return dir
}

// start runs a program from PATH with none of the user's settings. It dies with the test process.
func start(t testing.TB, name string, env []string, command string, args ...string) *program {
	t.Helper()
	logs := filepath.Join(os.Getenv(workDirVariable), "log")
	fixture.Must(t, os.MkdirAll(logs, 0o700))
	cmd := exec.Command(command, args...)
	cmd.Dir = runDir(t, "home")
	cmd.Env = append([]string{
		"PATH=" + filepath.Dir(fixture.Binary(t)) + ":" + os.Getenv("PATH"),
		"HOME=" + cmd.Dir, "TMPDIR=" + runDir(t, "tmp"),
	}, env...)
	p := &program{cmd: cmd, log: filepath.Join(logs, name+".log")}
	p.Start(t)
	programs = append(programs, p)
	return p
}

func (p *program) Start(t testing.TB) {
	t.Helper()
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	fixture.Must(t, err)
	defer log.Close()
	cmd := exec.Command(p.cmd.Args[0], p.cmd.Args[1:]...)
	cmd.Dir, cmd.Env = p.cmd.Dir, p.cmd.Env
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; docs/testing.md says how to install the programs", err)
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	p.cmd, p.ended = cmd, ended
}

func (p *program) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.ended
}

// await waits until the program is ready, and fails at once if it has ended.
func (p *program) await(t testing.TB, ready func() error) {
	t.Helper()
	Eventually(t, func() error {
		select {
		case <-p.ended:
			log, _ := os.ReadFile(p.log)
			t.Fatalf("%s ended:\n%s", p.cmd, log[max(0, len(log)-4000):])
		default:
		}
		return ready()
	})
}

func (p *program) awaitLog(t testing.TB, text string) {
	t.Helper()
	p.await(t, func() error {
		if log, _ := os.ReadFile(p.log); !strings.Contains(string(log), text) {
			return fmt.Errorf("%s does not say %q", p.log, text)
		}
		return nil
	})
}

func stopPrograms() {
	for _, p := range programs {
		p.Kill()
	}
}

func listening(address string) func() error {
	return func() error {
		connection, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}
