package baseline

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// searchDepth is how many commits before a broken one are tried.
const searchDepth = 50

// Base is what a root printed before a change.
type Base struct {
	*State
	// Result has not failed. It is empty if there was nothing, or if nothing is known.
	Result *expand.Result
	// Notices say where the base is not simply the commit that was asked for.
	Notices []string
	// Unknown says that the commit is broken, and that a working one may lie beyond the search.
	Unknown bool

	fault *diag.Finding
}

// Expand expands a state. If that fails it takes the last commit before it that works:
// a root that fails prunes nothing, so that commit's Applications are the ones in Argo CD.
// App files that have not changed are taken from head, the head's reusable result.
func (h *Head) Expand(ctx context.Context, state *State, opts expand.Options, head *expand.Result) (*Base, error) {
	commit := state.Commit
	base, err := state.expand(ctx, opts, head)
	if err != nil || base.fault == nil {
		return base, err
	}
	broken := fmt.Sprintf("the base %.7s is broken (%s)", commit, describe(base.fault))
	earlier, whole, err := h.lastWorking(ctx, commit, opts, head)
	switch {
	case err != nil:
		base.Close()
		return nil, err
	case earlier != nil:
		base.Close()
		earlier.Notices = slices.Insert(earlier.Notices, 0,
			fmt.Sprintf("%s, so this compares with %.7s, the last commit that Argo CD could use",
				broken, earlier.Commit))
		return earlier, nil
	case whole:
		base.Notices = append(base.Notices, broken+", as is every commit before it, so everything counts as added")
	default:
		base.Unknown = true
		base.Notices = append(base.Notices,
			fmt.Sprintf("%s, and none of the %d commits before it both works and is in this clone; "+
				"everything counts as added, and REMOVALS CANNOT BE SEEN", broken, searchDepth))
	}
	return base, nil
}

func (h *Head) lastWorking(
	ctx context.Context, commit string, opts expand.Options, head *expand.Result,
) (_ *Base, sawAll bool, _ error) {
	ancestors, whole, err := firstParents(ctx, h.repo, commit, searchDepth)
	for _, ancestor := range ancestors {
		state, err := h.At(ctx, ancestor)
		if err != nil {
			return nil, false, err
		}
		base, err := state.expand(ctx, opts, head)
		if err != nil || base.fault == nil {
			return base, false, err
		}
		base.Close()
	}
	return nil, whole, err
}

func (s *State) unseenNotices() (notices []string) {
	if s.Unseen > 0 {
		notices = append(notices,
			fmt.Sprintf("not compared: %s outside this sparse checkout", diag.Plural(s.Unseen, "changed file")))
	}
	for _, dir := range s.UnseenSubmodules {
		notices = append(notices,
			fmt.Sprintf("not compared: the submodule %s, since this checkout lacks one of its commits", dir))
	}
	return notices
}

func (s *State) expand(ctx context.Context, opts expand.Options, head *expand.Result) (*Base, error) {
	base := &Base{State: s, Result: &expand.Result{}, Notices: s.unseenNotices()}
	if s.lacks(opts.Dir) {
		base.Notices = append(base.Notices,
			fmt.Sprintf("the base has no folder %s, so everything counts as added", opts.Dir))
		return base, nil
	}
	if s.lacks(opts.Fleet) {
		base.Notices = append(base.Notices, fmt.Sprintf("the base has no %s, and is read without it", opts.Fleet))
		opts.Fleet = ""
	}
	opts.AllowEmpty, opts.Strict = true, false
	scope := expand.Scope{AllZones: true, AllowUnmatched: true, ReadRepos: s.readRepos, Earlier: head}
	result, err := expand.RunContext(ctx, s.Files, opts, scope)
	if err != nil {
		s.Close()
		return nil, err
	}
	if i := slices.IndexFunc(result.Findings, IsFault); i >= 0 {
		base.fault = result.Findings[i]
	} else {
		base.Result = result // it is empty if the team or the zone did not exist yet
	}
	return base, nil
}

// IsFault reports whether a finding is an error, other than a filter of the run that matches nothing.
func IsFault(f *diag.Finding) bool {
	return f.Code.Severity == diag.Error && (f.Code != diag.NoMatch || f.At.File != nil)
}

func (s *State) lacks(parameter string) bool {
	name, _ := repotree.Locate(".", parameter)
	_, err := fs.Stat(s.Files, name)
	return errors.Is(err, fs.ErrNotExist)
}

func describe(f *diag.Finding) string {
	if f.At.File == nil {
		return f.Message
	}
	return f.At.Path() + ": " + f.Message
}

// With is the base with other files, or nil if those have faults. It lives as long as the base.
func (b *Base) With(ctx context.Context, files fs.FS, opts expand.Options, head *expand.Result) (*Base, error) {
	state := *b.State
	state.Files = files
	other, err := state.expand(ctx, opts, head)
	if err != nil || other.fault != nil {
		return nil, err
	}
	return other, nil
}
