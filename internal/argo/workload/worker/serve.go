package worker

import (
	"bufio"
	"encoding/gob"
	"io"
	"log"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/ballast"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

const maxStackBytes = 64 << 20

// Serve returns at once unless a Pool started this process. Then it makes one function to work with, does each task
// that comes, and exits. That function also says whether the process is fit for another task.
func Serve[Task, Result any](prepare func(*Parent) func(Task) (result Result, isFit bool)) {
	if len(os.Args) != 3 || os.Args[1] != marker {
		return
	}
	limit, err := strconv.ParseUint(os.Args[2], 10, 63)
	if err != nil {
		return
	}
	// The libraries print remarks that can quote values. Argo CD does not show them either.
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = nil, nil
	log.SetOutput(io.Discard)
	debug.SetMaxStack(maxStackBytes)
	debug.SetGCPercent(150) // rendering throws away much; more than this costs as much in page faults as it saves
	unused := uint64(len(ballast.Block))
	debug.SetMemoryLimit(int64(unused + limit/4*3))
	go watchMemory(unused + limit)
	go watchParent(stderr)

	out := bufio.NewWriter(stdout)
	parent := &Parent{out: out, to: gob.NewEncoder(out), from: gob.NewDecoder(os.Stdin), files: map[FilesID]*repofs.FS{}}
	for work := prepare(parent); ; {
		var task Task
		parent.receive(&task)
		result, isFit := work(task)
		// What earlier tasks have left in memory must not fail the next.
		if isFit && liveBytes() < unused+limit/8 {
			parent.send(call{Operation: done}, result)
		} else {
			parent.send(call{Operation: spent}, result)
		}
	}
}

// watchParent ends the worker if its parent is killed during a task, which closes the pipe.
func watchParent(pipe io.Writer) {
	for range time.Tick(time.Second) {
		_, err := io.WriteString(pipe, "\n")
		exitOn(err)
	}
}

// watchMemory works on every system, which a limit set by the kernel would not.
func watchMemory(limit uint64) {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(20 * time.Millisecond) {
		if metrics.Read(samples); samples[0].Value.Uint64()-samples[1].Value.Uint64() > limit {
			os.Exit(overMemory)
		}
	}
}

func liveBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
