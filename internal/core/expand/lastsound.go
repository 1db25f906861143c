package expand

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// maxCommitsBack bounds the search, in which each commit costs a fetch.
const maxCommitsBack = 20

// NoSoundCommit is why no earlier commit may stand in for a repo's head. Another try gives the same.
type NoSoundCommit struct{ why string }

func (e *NoSoundCommit) Error() string { return e.why }

func noSoundCommit(format string, args ...any) error {
	return &NoSoundCommit{fmt.Sprintf(format, args...)}
}

// ErrNeverSound says that no commit of a repo can have given Applications.
var ErrNeverSound = noSoundCommit("its files have never been valid")

// History reads the commits of a listed repo.
type History struct {
	Read    func(commit string, use func(fs.FS) error) error
	Parents func(commit string) ([]string, error)
}

// AwaitsFreeze reports whether the options are those of a listed repo for whose team there is a freeze.
func AwaitsFreeze(opts Options) bool {
	if opts.Platform == nil {
		return false
	}
	_, repos, _ := opts.Platform.listing(opts)
	return slices.ContainsFunc(repos, func(repo *config.ListedRepo) bool {
		return opts.Platform.fleet.FreezesTeam(repo.Team.Name)
	})
}

// LastSound expands, under today's fleet, what a listed repo last gave, so that a freeze reaches it although its head
// fails. It passes over only commits that fail under any fleet: another may have given Applications that would go.
func LastSound(ctx context.Context, h History, head string, opts Options, scope Scope) (*Result, string, error) {
	var sound []string
	results, seen := map[string]*Result{}, map[string]bool{}
	// Depth first, so that the first one found is the branch's own. Each side of a merge may have been the branch.
	for next := []string{head}; len(next) > 0; {
		commit := next[0]
		if next = next[1:]; seen[commit] {
			continue
		} else if seen[commit] = true; len(seen) > maxCommitsBack {
			return nil, "", noSoundCommit("its last %d commits are broken", maxCommitsBack)
		}
		err := h.Read(commit, func(files fs.FS) (err error) {
			if !failsUnderAnyFleet(ctx, files, opts) {
				sound = append(sound, commit)
				results[commit], err = RunContext(ctx, files, opts, scope)
			}
			return err
		})
		if err == nil && results[commit] == nil {
			var parents []string
			parents, err = h.Parents(commit)
			next = append(parents, next...)
		}
		if err != nil {
			return nil, "", err
		}
	}
	if len(sound) == 0 {
		return nil, "", ErrNeverSound
	}
	chosen := results[sound[0]]
	for _, commit := range sound {
		if results[commit].Failed() {
			return nil, "", noSoundCommit("the fleet refuses its commit %s", versions.Short(commit))
		}
		for _, object := range results[commit].Objects {
			if _, kept := slices.BinarySearchFunc(chosen.Objects, object, compareIdentity); !kept {
				return nil, "", noSoundCommit("only one side of a merge has %s, and either may be deployed",
					object.Name)
			}
		}
	}
	return chosen, sound[0], nil
}

func failsUnderAnyFleet(ctx context.Context, files fs.FS, opts Options) bool {
	r := newRun(ctx, files, opts, Scope{})
	unknown := &config.Fleet{Broken: true} // from which nothing is concluded
	var findings diag.List
	apps := config.FindApps(r.tree, path.Clean(opts.Dir), "", func(string) bool { return true }, &findings)
	for _, file := range apps {
		if app := config.ReadApp(r.tree, file, opts.RepoURL, unknown, &findings); app != nil && len(opts.Apps) == 0 {
			ReadLock(r.tree, LockFile(app), &findings)
		}
	}
	presence, _ := r.tree.Look(path.Clean(opts.Dir))
	if slices.ContainsFunc(findings, func(f *diag.Finding) bool { return f.Code == diag.Unreadable }) {
		return presence == repotree.Absent // else the fault may be in this copy of the commit
	}
	return findings.HasErrors() || len(apps) == 0 && !opts.AllowEmpty
}
