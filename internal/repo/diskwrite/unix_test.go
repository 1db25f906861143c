//go:build unix

package diskwrite

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplaceKeepsModeAndOwnerAndLeavesNothing(t *testing.T) {
	for _, mode := range []os.FileMode{0o600, 0o775, 0o666} {
		root, err := os.OpenRoot(t.TempDir())
		check(t, err)
		defer root.Close()
		check(t, root.WriteFile("a", []byte("old"), mode))
		check(t, root.WriteFile(".editing-a.lock", []byte("of a killed edit"), mode))
		check(t, root.Chmod("a", mode))
		uid, gid := os.Getuid(), os.Getgid()
		if uid == 0 {
			uid, gid = 1234, 5678
		}
		check(t, root.Chown("a", uid, gid))

		check(t, Replace(root, "a", []byte("new")))
		info, err := root.Stat("a")
		check(t, err)
		content, _ := root.ReadFile("a")
		entries, _ := fs.ReadDir(root.FS(), ".")
		owner := info.Sys().(*syscall.Stat_t)
		if info.Mode() != mode || int(owner.Uid) != uid || int(owner.Gid) != gid || string(content) != "new" || len(entries) != 1 {
			t.Errorf("got %v %d:%d %q among %v", info.Mode(), owner.Uid, owner.Gid, content, entries)
		}
	}
}

func TestAKilledProcessFreesTheLock(t *testing.T) {
	if dir := os.Getenv("LOCK_AND_WAIT"); dir != "" {
		lock, err := Lock(t.Context(), dir)
		check(t, err)
		defer lock.Close()
		fmt.Println("locked")
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	dir := t.TempDir()
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	holder.Env = append(os.Environ(), "LOCK_AND_WAIT="+dir)
	_, err := holder.StdinPipe()
	check(t, err)
	said, err := holder.StdoutPipe()
	check(t, err)
	check(t, holder.Start())
	_, err = bufio.NewReader(said).ReadString('\n')
	check(t, err)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Lock(ended, dir); !errors.Is(err, context.Canceled) {
		t.Errorf("while another holds the lock: got %v", err)
	}
	check(t, holder.Process.Kill())
	_ = holder.Wait()
	lock, err := Lock(ended, dir)
	check(t, err)
	check(t, lock.Close())
}
