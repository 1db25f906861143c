package rollout

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

const (
	// toldRef is where origin keeps what has been posted, since a scheduled job remembers nothing. No branch moves for it.
	toldRef     = "refs/notes/argocd-fanout"
	toldSubject = "Note the news that was posted\n\n"
	// keptForAnApp bounds what is remembered of releases that never completed.
	keptForAnApp = 12
	// statesInARound keeps an outage from flooding a channel. Later rounds and runs tell the rest.
	statesInARound = 20
	tellPatience   = 2 * time.Minute
)

// told has the news of each app file's releases that have not completed, by its key.
type told map[string][]string

func (n news) key() string { return n.Release + " " + string(n.Event) + " " + n.Stage }

func (n news) isOfRelease(key string) bool { return strings.HasPrefix(key, n.Release+" ") }

// lacks takes a completion for news only after other news of that release, or the first run would report every app.
func (t told) lacks(n news) bool {
	if n.Event == eventComplete {
		return slices.ContainsFunc(t[n.File], n.isOfRelease)
	}
	return n.Event.comesWithCommit() || !slices.Contains(t[n.File], n.key())
}

func (t told) add(n news) {
	keys := t[n.File]
	if n.Event == eventComplete || n.Event == eventEntered { // a release that comes again has all its news again
		keys = slices.DeleteFunc(keys, func(key string) bool {
			return n.isOfRelease(key) && (n.Event == eventComplete || strings.HasSuffix(key, " "+n.Stage))
		})
	}
	if n.Event != eventComplete {
		keys = append(keys, n.key())
	}
	if t[n.File] = keys[max(0, len(keys)-keptForAnApp):]; len(keys) == 0 {
		delete(t, n.File)
	}
}

func (r *run) fetchTold(ctx context.Context) (gitrepo.Note, error) {
	note, err := r.branch.git.FetchNote(ctx, toldRef)
	if err == nil {
		r.told = told{}
		_ = json.Unmarshal([]byte(strings.TrimPrefix(note.Text, toldSubject)), &r.told) // at worst, news is repeated once
	}
	if r.told == nil {
		r.told = told{}
	}
	return note, err
}

// tell posts what is new after a round. Nothing that goes wrong here touches the rollout.
func (r *run) tell(ctx context.Context, turns []*turn) {
	var all []news
	for _, t := range turns {
		for _, n := range t.news {
			isPushed := t.step != nil && t.step.Commit != ""
			if (isPushed || !n.Event.comesWithCommit()) && (n.Event != eventStuck || t.Outcome == Stuck) {
				all = append(all, n)
			}
		}
	}
	if len(all) == 0 || r.told != nil && !slices.ContainsFunc(all, r.told.lacks) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tellPatience)
	defer cancel()
	if _, err := r.fetchTold(ctx); err != nil {
		r.warnOnce("cannot read what has been posted, so only steps are: " + err.Error())
		all = slices.DeleteFunc(all, func(n news) bool { return !n.Event.comesWithCommit() })
	}
	var posted []news
	states := 0
	for _, n := range all {
		if !r.told.lacks(n) {
			continue
		} else if !n.Event.comesWithCommit() {
			if states++; states > statesInARound {
				continue
			}
		}
		if err := post(ctx, r.Webhook, n); err != nil {
			r.warnOnce("cannot post to " + NotifyVariable + ": " + err.Error())
			break
		}
		posted = append(posted, n)
	}
	if len(posted) > 0 {
		r.remember(ctx, posted)
	}
}

// remember tries again where another job has written meanwhile.
func (r *run) remember(ctx context.Context, posted []news) {
	const tries = 3
	var err error
	for range tries {
		var note gitrepo.Note
		note, err = r.fetchTold(ctx)
		for _, n := range posted {
			r.told.add(n)
		}
		if err != nil {
			break
		}
		text, _ := json.MarshalIndent(r.told, "", " ") // plain data
		note.Text = toldSubject + string(text) + "\n"
		if err = r.branch.git.PushNote(ctx, note); err == nil {
			return
		}
	}
	r.warnOnce("cannot push " + toldRef + ", so the next run may repeat its news: " + err.Error())
}

func (r *run) warnOnce(warning string) {
	if warning != r.lastWarning {
		r.lastWarning = warning
		r.logf("warning", "%s", warning)
	}
}
