package gitrepo

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"
)

const defaultMaxFileBytes = 256 << 20

// blobs reads file contents through one "git cat-file --batch", started at the first read.
type blobs struct {
	start func() (*catFile, error)
	// release lets the context forget these blobs.
	release func()

	mu      sync.Mutex
	process *catFile
	closed  bool
}

// answer is an object that git has found by some name.
type answer struct {
	id   string
	data []byte
}

var errNoObject = errors.New("no such object")

func (b *blobs) read(name string) (answer, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return answer{}, fs.ErrClosed
	}
	if b.process == nil {
		process, err := b.start()
		if err != nil {
			return answer{}, err
		}
		b.process = process
	}
	found, err := b.process.ask(name)
	if err != nil { // the stream is out of step, so the next read starts afresh
		reason := b.process.stop()
		b.process = nil
		switch {
		case reason == "":
			return answer{}, fmt.Errorf("git cat-file: %w", err)
		case errors.Is(err, errNoObject):
			return answer{}, fmt.Errorf("git cat-file: %w: %s", errNoObject, reason)
		}
		return answer{}, fmt.Errorf("git cat-file: %s", reason)
	}
	return found, nil
}

func (b *blobs) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.process != nil {
		b.process.stop()
	}
	b.process, b.closed = nil, true
}

type catFile struct {
	cmd      *exec.Cmd
	ctx      context.Context
	cancel   context.CancelFunc
	timeout  time.Duration
	maxBytes int
	in       io.WriteCloser
	out      *bufio.Reader
	stderr   bytes.Buffer
}

func (r *Repo) startCatFile(ctx context.Context) (*catFile, error) {
	ctx, cancel := context.WithCancel(ctx)
	c := &catFile{cmd: r.Git.command(ctx, r.Dir, "cat-file", "--batch"), ctx: ctx, cancel: cancel,
		timeout: r.Git.timeout()}
	c.cmd.Stderr, c.maxBytes = &c.stderr, cmp.Or(r.Git.MaxFileBytes, defaultMaxFileBytes)
	out, err := c.cmd.StdoutPipe()
	if err == nil {
		c.out = bufio.NewReaderSize(out, 64<<10)
		c.in, err = c.cmd.StdinPipe()
	}
	if err == nil {
		err = c.cmd.Start()
	}
	if err != nil {
		cancel()
		return nil, err
	}
	return c, nil
}

func (c *catFile) ask(name string) (answer, error) {
	// In a partial clone a read can be a fetch, which can hang.
	defer time.AfterFunc(c.timeout, c.cancel).Stop()
	if _, err := io.WriteString(c.in, name+"\n"); err != nil {
		return answer{}, err
	}
	header, err := c.out.ReadString('\n')
	if err != nil {
		return answer{}, fmt.Errorf("no answer for object %s: %w", name, err)
	}
	size, err := strconv.Atoi(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:])) // "ID TYPE SIZE"
	if err != nil {
		return answer{}, fmt.Errorf("%w: %s", errNoObject, strings.TrimSpace(header))
	}
	if size > c.maxBytes {
		return answer{}, fmt.Errorf("the file is larger than %d MiB", c.maxBytes>>20)
	}
	data := make([]byte, size+1) // a newline follows the content
	_, err = io.ReadFull(c.out, data)
	id, _, _ := strings.Cut(header, " ")
	return answer{id, data[:size:size]}, err
}

// stop ends the process and returns what it complained of.
func (c *catFile) stop() string {
	c.cancel()
	_ = c.cmd.Wait() // it was just told to end, so its status says nothing
	return cleanStderr(c.ctx, c.stderr.String())
}
