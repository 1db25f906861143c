package serve

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo"
)

// writing stands for a fetch of some KiB. One that goes on has not ended when it is measured.
func writing(kib int, goesOn func(context.Context)) fetchFunc {
	return func(ctx context.Context, dir string) (*gitrepo.Repo, error) {
		err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "pack"), make([]byte, kib<<10), 0o600))
		if goesOn != nil {
			goesOn(ctx)
		}
		return nil, err
	}
}

func (s *commitStore) use(ctx context.Context, key string, fetch fetchFunc, read func(*gitrepo.Repo) error) error {
	repo, done, err := s.open(ctx, key, fetch)
	if err == nil {
		err = read(repo)
		done(err)
	}
	return err
}

func readNothing(*gitrepo.Repo) error { return nil }

func (s *commitStore) keys() (keys []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.commits {
		keys = append(keys, c.key)
	}
	return keys
}

func TestAFetchTakesItsRoomWhileItRuns(t *testing.T) {
	store := &commitStore{dir: t.TempDir(), limit: 1 << 20}
	for _, key := range []string{"used again", "oldest", "used again"} {
		must(t, store.use(t.Context(), key, writing(300, nil), readNothing))
	}
	untilRoomIsMade := func(context.Context) { await(func() bool { return len(store.keys()) < 3 }) }
	must(t, store.use(t.Context(), "new", writing(600, untilRoomIsMade), readNothing))
	if got := store.keys(); !slices.Equal(got, []string{"used again", "new"}) || diskUse(store.dir) > store.limit {
		t.Errorf("the store holds %q in %d bytes", got, diskUse(store.dir))
	}
}

func TestAFetchThatOutgrowsTheStoreIsStopped(t *testing.T) {
	store := &commitStore{dir: t.TempDir(), limit: 1 << 20}
	err := store.use(t.Context(), "endless", writing(1100, func(ctx context.Context) { <-ctx.Done() }), readNothing)
	left, _ := os.ReadDir(store.dir)
	if _, lasting := errors.AsType[tooLarge](err); !lasting || len(left) > 0 || store.size() != 0 {
		t.Errorf("got %v, with %v left in %d bytes", err, left, store.size())
	}
}

func TestACommitInUseIsNotPushedOut(t *testing.T) {
	store := &commitStore{dir: t.TempDir(), limit: 1 << 20}
	second := func(*gitrepo.Repo) error { return store.use(t.Context(), "second", writing(600, nil), readNothing) }
	err := store.use(t.Context(), "first", writing(600, nil), second)
	if _, lasting := errors.AsType[tooLarge](err); lasting || err == nil || !strings.Contains(err.Error(), "beside those in use") {
		t.Errorf("got %v, want a refusal that another try may cure", err)
	}
	must(t, second(nil))
}
