// Package worker runs renderings in copies of this program, one at a time in each. Helm, Kustomize and Jsonnet
// cannot be interrupted or bounded within a process, and Kustomize keeps state in global variables.
//
// A worker opens no file and no connection. It asks its parent for each, so that all is fetched once in a run.
// The two exchange gob values over the worker's standard streams: a task, then any number of calls that each
// get an answer, then the call "done" and the task's result.
package worker

import (
	"errors"
	"io/fs"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

const (
	// marker is the first argument of a worker. The second is its limit on memory, in bytes.
	marker = "--render-worker"
	// overMemory is the exit status of a worker that has passed that limit.
	overMemory = 9
)

// FilesID names a repo's files between a parent and its workers.
type FilesID int

type operation int

const (
	done operation = iota
	// spent is done, from a worker that should get no more tasks.
	spent
	list
	readFile
	readLink
	fetchGit
	fetchChart
	fetchArtifact
	fetchFile
	findRepo
)

// call holds the arguments of every operation.
type call struct {
	Operation           operation
	Files               FilesID
	URL, Name           string
	Revision, TagPrefix string
	PassCredentials     bool
}

// answer holds the results of every operation.
type answer struct {
	Data     []byte
	Entries  []repofs.Entry
	Files    FilesID
	Revision string
	Moving   bool
	Err      *Error
}

// causes are the errors that errors.Is still finds on the other side.
var causes = []error{fs.ErrNotExist, repofs.ErrOutside, gitrepo.ErrUnknownRevision}

// Error is an error on its way between processes.
type Error struct {
	Text   string
	Causes []int
}

// Pack makes an Error, or nil for nil.
func Pack(err error) *Error {
	if err == nil {
		return nil
	}
	packed := &Error{Text: err.Error()}
	for i, cause := range causes {
		if errors.Is(err, cause) {
			packed.Causes = append(packed.Causes, i)
		}
	}
	return packed
}

func (e *Error) Error() string { return e.Text }

func (e *Error) Unwrap() (found []error) {
	for _, i := range e.Causes {
		found = append(found, causes[i])
	}
	return found
}
