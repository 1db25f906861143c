package gitrepo

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

func TestResolveAndFetch(t *testing.T) {
	remote := gittest.New(t)
	first := remote.Commit(map[string]string{"file": "1"})
	remote.Git("tag", "--annotate", "--message=one", "v1.0.0")
	second := remote.Commit(map[string]string{"file": "2"})
	remote.Git("tag", "v1.10.0")
	head := remote.Commit(map[string]string{"file": "3"})
	refs, err := Git{}.LsRemote(t.Context(), remote.URL())
	if err != nil {
		t.Fatal(err)
	}
	for revision, want := range map[string]string{
		"": head, "HEAD": head, "main": head, "refs/heads/main": head, "v1.0.0": first, "1.*": second, first[:8]: first[:8],
	} {
		if got, err := refs.Resolve(revision); got != want {
			t.Errorf("Resolve(%q) = %q, %v; want %q", revision, got, err, want)
		}
	}
	if _, err := refs.Resolve("2.*"); !errors.Is(err, ErrUnknownRevision) {
		t.Errorf("a range without tags: %v", err)
	}

	cache := t.TempDir()
	var runs sync.WaitGroup
	for _, commit := range []string{first, first, first, first[:8]} {
		runs.Go(func() {
			repo, err := Git{}.Fetch(t.Context(), remote.URL(), commit, filepath.Join(cache, commit))
			if err != nil {
				t.Error(err)
				return
			}
			if got, err := repo.run(t.Context(), "show", commit+":file"); got != "1" {
				t.Errorf("file at %s = %q, %v", commit, got, err)
			}
		})
	}
	runs.Wait()
	absent := strings.Repeat("1", 40)
	if _, err := (Git{}).Fetch(t.Context(), remote.URL(), absent, filepath.Join(cache, absent)); !errors.Is(err, ErrUnknownRevision) {
		t.Errorf("fetching an absent commit: %v", err)
	}
	if left, _ := os.ReadDir(cache); len(left) != 2 {
		t.Errorf("the cache holds %v, want the two fetched repos", left)
	}
}

func TestInputIsNeverAnOption(t *testing.T) {
	checkout := gittest.New(t)
	checkout.Commit(nil)
	for _, url := range []string{"--upload-pack=true", "ext::true", "", "a\nb"} {
		if _, err := (Git{}).LsRemote(t.Context(), url); err == nil || !strings.Contains(err.Error(), "not the URL") {
			t.Errorf("LsRemote(%q): %v", url, err)
		}
	}
	for _, revision := range []string{"--all", "HEAD:file", "", "^HEAD"} {
		if commit, err := (&Repo{Dir: checkout.Dir}).Resolve(t.Context(), revision); err == nil {
			t.Errorf("Resolve(%q) = %q", revision, commit)
		}
	}
}

func TestOrigin(t *testing.T) {
	checkout := gittest.New(t)
	if _, err := Origin(t.Context(), checkout.Dir); !errors.Is(err, ErrNoOrigin) {
		t.Errorf("without a remote: %v", err)
	}
	checkout.Git("remote", "add", "origin", "https://ci:secret@git.example.com/config.git")
	if got, err := Origin(t.Context(), checkout.Dir); got != "https://git.example.com/config.git" {
		t.Errorf("Origin = %q, %v", got, err)
	}
	if _, err := Open(t.Context(), t.TempDir()); !errors.Is(err, ErrNotCheckout) {
		t.Errorf("outside a checkout: %v", err)
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	header := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		header <- r.Header.Get("X-Test")
		<-r.Context().Done() // ends only if git's HTTP helper is ended too
	}))
	defer server.Close()
	git := Git{Timeout: 2 * time.Second, Env: []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=X-Test: given"}}
	if _, err := git.LsRemote(t.Context(), server.URL+"/repo.git"); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v, want a time-out", err)
	}
	if got := <-header; got != "given" {
		t.Errorf("the header from Env = %q", got)
	}
}
