package repotree

import (
	"fmt"
	"sync"
)

// Reads are the questions that a Tree was asked, each with a test of whether another tree gives the same answer.
// They are safe for parallel use.
type Reads struct {
	mu    sync.Mutex
	tests map[question]func(*Tree) bool
}

type question struct{ verb, name string }

// Recording is the same tree, which adds what it is asked to reads.
func (t *Tree) Recording(reads *Reads) *Tree {
	view := *t
	view.reads = reads
	return &view
}

// HoldIn reports whether a tree gives the same answers, so that what was worked out from them is still right.
func (r *Reads) HoldIn(t *Tree) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, holds := range r.tests {
		if !holds(t) {
			return false
		}
	}
	return true
}

// ask answers a question, and records it if the tree is recording.
func ask[T any](t *Tree, q question, answer func(*Tree, string) (T, error), equal func(a, b T) bool) (T, error) {
	got, err := answer(t, q.name)
	if t.reads != nil {
		record(t.reads, q, got, err, answer, equal)
	}
	return got, err
}

func record[T any](
	r *Reads, q question, got T, err error, answer func(*Tree, string) (T, error), equal func(a, b T) bool,
) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tests[q] != nil {
		return
	} else if r.tests == nil {
		r.tests = map[question]func(*Tree) bool{}
	}
	r.tests[q] = func(other *Tree) bool {
		again, otherErr := answer(other, q.name)
		return equal(got, again) && fmt.Sprint(err) == fmt.Sprint(otherErr)
	}
}
