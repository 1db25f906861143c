package status

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/grid"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
)

// These bound a server that takes a request and never answers.
const (
	gitPatience     = time.Minute
	readingPatience = 5 * time.Minute
)

// follower reads the root's branch and Argo CD again and again. Visitors only ever get its last view.
type follower struct {
	reader *Reader
	clone  *checkout.Clone
	every  time.Duration
	log    io.Writer
	last   atomic.Pointer[view]
}

// view is one reading, encoded when it is first asked for.
type view struct {
	*Status
	// staleAt is when the next reading is overdue. From then on, stale is served.
	staleAt      time.Time
	fresh, stale *encoded
	// histories has the answer for each app file that a visitor has opened.
	histories sync.Map
}

// encoded has each form compressed with gzip.
type encoded struct {
	tag           string
	json, metrics func() []byte
}

func encode(status func() *Status) *encoded {
	status = sync.OnceValue(status)
	compressed := func(write func(io.Writer) error) func() []byte {
		return sync.OnceValue(func() []byte {
			var out bytes.Buffer
			zip := gzip.NewWriter(&out)
			_, _ = write(zip), zip.Close() // plain data into memory
			return out.Bytes()
		})
	}
	return &encoded{
		json:    compressed(func(w io.Writer) error { return json.NewEncoder(text.SafeJSON{To: w}).Encode(status()) }),
		metrics: compressed(func(w io.Writer) error { return status().WriteMetrics(w) }),
	}
}

func (v *view) at(now time.Time) *encoded {
	if now.After(v.staleAt) {
		return v.stale
	}
	return v.fresh
}

// pauseAfter keeps a large fleet from being read all the time.
func (f *follower) pauseAfter(reading time.Duration) time.Duration { return max(f.every, reading) }

func (f *follower) publish(s *Status, took time.Duration) {
	const slack = time.Minute
	now := time.Now()
	v := &view{Status: s, staleAt: now.Add(f.pauseAfter(took) + 2*took + slack), fresh: encode(func() *Status { return s }),
		stale: encode(func() *Status { return s.doubted(fromReading, "the next reading is overdue") })}
	v.fresh.tag, v.stale.tag = fmt.Sprintf(`W/"%d"`, now.UnixNano()), fmt.Sprintf(`W/"%d-stale"`, now.UnixNano())
	before := &Status{}
	if last := f.last.Swap(v); last != nil {
		before = last.Status
	}
	for _, source := range s.Sources {
		i := before.indexOfSource(source.Name)
		if wasFaulty := i >= 0 && before.Sources[i].Fault != ""; source.Fault != "" && !wasFaulty {
			fmt.Fprintf(f.log, "%s: %s\n", source.Name, source.Fault)
		} else if source.Fault == "" && wasFaulty {
			fmt.Fprintf(f.log, "%s: read again\n", source.Name)
		}
	}
}

// brokenFiles is the error of files that give no Application at all.
type brokenFiles string

func (b brokenFiles) Error() string { return string(b) }

// readOnce always publishes a view. It returns the error that kept that from being a new one, unless it is the files'.
func (f *follower) readOnce(ctx context.Context) (took time.Duration, _ error) {
	started := time.Now()
	before := &Status{Applications: []Application{}, Apps: []*App{}, Clusters: []grid.Column{}, ReadAt: started.UTC()}
	if last := f.last.Load(); last != nil {
		before = last.Status
	}
	gitErr := within(ctx, gitPatience, f.clone.Update)
	var s *Status
	err := within(ctx, readingPatience, func(ctx context.Context) error {
		return f.clone.Use(ctx, func(c *checkout.Checkout) (err error) {
			s, err = f.read(ctx, c)
			return err
		})
	})
	if ctx.Err() != nil {
		return 0, ctx.Err()
	}
	if broken, is := errors.AsType[brokenFiles](err); is {
		s, err = before.doubted(fromFiles, string(broken)), nil
	} else if err != nil {
		s = before.doubted(fromReading, err.Error())
	} else {
		s.setSource(fromReading, "")
		s.setSource(fromGit, "")
	}
	if gitErr != nil {
		s = s.doubted(fromGit, gitErr.Error())
	}
	s.dateFaults(before)
	f.publish(s, time.Since(started))
	return time.Since(started), err
}

func within(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return errors.New("no answer within " + verdict.Span(limit))
	}
	return err
}

func (f *follower) read(ctx context.Context, c *checkout.Checkout) (*Status, error) {
	f.reader.Gate.Monitor.Repo = c
	defer func() { f.reader.Gate.Monitor.Repo = nil }() // with all that it has cached
	result, err := f.reader.Expand(ctx)
	if err != nil {
		return nil, err
	} else if result.Failed() {
		return nil, brokenFiles(errorsIn(result))
	}
	s, err := f.reader.Read(ctx, result)
	if err == nil {
		s.Report = nil
	}
	return s, err
}

func (f *follower) run(ctx context.Context, took time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(f.pauseAfter(took)):
			took, _ = f.readOnce(ctx) // the view says what failed
		}
	}
}
