package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// process is a worker as its parent sees it.
type process struct {
	cmd     *exec.Cmd
	kill    context.CancelFunc
	to      *gob.Encoder
	from    *gob.Decoder
	isSpent bool

	ended chan struct{}
	// dump is what Go's runtime printed as it died. It is whole once ended is closed.
	dump strings.Builder
}

func start(ctx context.Context, memoryBytes int64) (*process, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{ended: make(chan struct{})}
	ctx, p.kill = context.WithCancel(ctx)
	p.cmd = exec.CommandContext(ctx, program, marker, strconv.FormatInt(memoryBytes, 10))
	// One thread renders. The other watches memory and collects garbage.
	p.cmd.Env, p.cmd.Stderr = []string{"GOMAXPROCS=2", "TZ=UTC"}, &p.dump
	in, inErr := p.cmd.StdinPipe()
	out, outErr := p.cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		p.kill()
		return nil, err
	}
	p.to, p.from = gob.NewEncoder(in), gob.NewDecoder(out)
	return p, nil
}

func (p *process) wait() {
	_ = p.cmd.Wait() // causeOfDeath reads the status
	close(p.ended)
}

// causeOfDeath explains why the worker's streams broke.
func (p *process) causeOfDeath(memoryBytes int64) error {
	p.kill()
	<-p.ended
	switch dump := p.dump.String(); {
	case strings.Contains(dump, "stack overflow"):
		return errors.New("rendering recursed without end, as it does to print a dict that holds itself")
	case p.cmd.ProcessState.ExitCode() == overMemory || strings.Contains(dump, "out of memory"):
		return fmt.Errorf("rendering needs over %d MiB; look for a vast list or nested YAML aliases, or raise --max-memory",
			memoryBytes>>20)
	}
	return fmt.Errorf("the process that rendered it ended: %s", p.cmd.ProcessState)
}
