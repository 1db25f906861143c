package plain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/parallel"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/base/versions"
	"github.com/argocd-fanout/argocd-fanout/internal/base/yamlout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repotree"
)

// AsDeployed gives the objects as Argo CD gets them, which is without the plugin if the fleet has "rendered".
// One whose values cannot be read stays as it is, and so matches nothing that runs.
func AsDeployed(ctx context.Context, c *checkout.Checkout, result *expand.Result) ([]expand.Object, error) {
	if result.Fleet.Rendered == "" {
		return result.Objects, nil
	}
	objects := slices.Clone(result.Objects)
	for i, o := range objects {
		if o.Placement != nil && o.Placement.IsEnvironment {
			objects[i] = fromFolder(o, result.Fleet.Rendered)
		}
	}
	_, err := inlineAll(ctx, c, c.Files, c.Options, objects)
	return objects, err
}

// inliner reads what the sidecar would, and writes it into the Application.
type inliner struct {
	c *checkout.Checkout
	// working are the files of the config repo at the revision that the options name.
	working fs.FS
	options expand.Options
	// local asks the checkout first, and pushed only the remote.
	local, pushed *fetch.Store
}

// inlineAll changes the objects in place, and gives the faults by index.
func inlineAll(
	ctx context.Context, c *checkout.Checkout, working fs.FS, options expand.Options, objects []expand.Object,
) (map[int]error, error) {
	var indexes []int
	for i, o := range objects {
		if o.Placement != nil && !o.Placement.IsEnvironment && bytes.Contains(o.JSON, []byte(`"plugin":`)) {
			indexes = append(indexes, i)
		}
	}
	if len(indexes) == 0 {
		return nil, nil
	}
	ctx, closeStores := context.WithCancel(ctx)
	defer closeStores()
	in := &inliner{c: c, working: working, options: options}
	var err error
	if in.pushed, err = c.StoreOfCommits(ctx); err != nil {
		return nil, err
	}
	if in.local, err = c.StoreWithClone(ctx); err != nil {
		return nil, err
	}
	const readsAtOnce = 8
	faults := map[int]error{}
	inline := func(_ context.Context, i int) error { return in.inline(&objects[indexes[i]]) }
	for i, fault := range parallel.Ordered(ctx, len(indexes), readsAtOnce, inline) {
		if fault != nil {
			faults[indexes[i]] = fault
		}
	}
	return faults, ctx.Err()
}

func (in *inliner) inline(o *expand.Object) error {
	spec := o.Parsed().Spec()
	needsUs := func(s *argo.Source) bool { return s.Plugin().Name().Str() == names.Plugin }
	if !slices.ContainsFunc(spec.AllSources(), needsUs) {
		return nil
	}
	sources := spec.UnwrappedSources()
	if spec.Source().OwnParameter(names.SourcesParameter) == nil || len(sources) != 2 {
		return errors.New("it names the plugin itself")
	}
	chart, values := sources[0], sources[1]
	files, err := in.filesOf(values)
	if err != nil {
		return err
	}
	helm, err := withValuesInlined(chart.Helm(), repotree.New(files, "."), o.Placement.ArgoCD.Version)
	if err != nil {
		return fmt.Errorf("at %s, %w", values.TargetRevision().Str(), err)
	}
	if chart = chart.WithHelm(helm); o.Repo() != nil {
		chart = chart.Of(chart.Node().With("plugin", null)) // an ApplicationSet may have made it
	}
	inlined := withSource(*o, chart)
	if len(inlined.JSON) > expand.MaxApplicationBytes {
		return errors.New("with them it is larger than 96 KiB")
	}
	*o = inlined
	return nil
}

// filesOf asks the remote for a branch or a tag. A clone that is behind would put older values back.
func (in *inliner) filesOf(source *argo.Source) (fs.FS, error) {
	url, revision, store := source.RepoURL().Str(), source.TargetRevision().Str(), in.pushed
	if repourl.Same(url, in.options.RepoURL) {
		if revision == in.options.Revision {
			return in.working, nil
		}
		if repourl.Same(url, in.c.Options.RepoURL) {
			url = in.c.Options.RepoURL // the spelling for which this user has credentials
		}
		if versions.IsCommitID(revision) {
			store = in.local
		}
	}
	tree, err := store.Git(url, revision, "")
	if err != nil {
		return nil, err
	}
	return tree.FS, nil
}

const valuesRef = "$values/"

// withValuesInlined merges the files that the values source lends, then the source's own values, as Helm would.
func withValuesInlined(helm *argo.Helm, tree *repotree.Tree, version argo.Version) (*argo.Helm, error) {
	for _, parameter := range helm.FileParameters().All() {
		if written := parameter.Path().Str(); strings.HasPrefix(written, valuesRef) {
			return nil, fmt.Errorf("the file parameter %s cannot be inlined", written)
		}
	}
	var own []string
	var merged *jsondoc.Node
	for _, written := range helm.ValueFiles().Strings() {
		name, isLent := strings.CutPrefix(written, valuesRef)
		if !isLent {
			own = append(own, written)
			continue
		}
		values, err := readValues(tree, name, version)
		if err != nil && (!errors.Is(err, fs.ErrNotExist) || !helm.IgnoreMissingValueFiles().IsTrue()) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		merged = jsondoc.Overlay(merged, values)
	}
	last := helm.ValuesObject()
	if last == nil {
		var err error
		if last, err = version.ParseValues([]byte(helm.Values().Str())); err != nil {
			return nil, fmt.Errorf("helm.values: %s", diag.HideQuoted(err))
		}
	}
	helm = helm.WithValueFiles(nil).WithValuesObject(nil).WithValues(nil)
	if len(own) > 0 {
		helm = helm.WithValueFiles(jsondoc.NewStrings(own...))
	} else {
		helm = helm.WithIgnoreMissingValueFiles(nil)
	}
	if merged = jsondoc.Overlay(merged, last); merged.Len() > 0 {
		text, err := yamlout.Marshal(merged)
		return helm.WithValues(jsondoc.NewString(string(text))), err
	} else if helm.Node().Len() == 0 {
		return nil, nil // an empty one keeps a root OutOfSync
	}
	return helm, nil
}

func readValues(tree *repotree.Tree, written string, version argo.Version) (*jsondoc.Node, error) {
	name, inside := repotree.Locate(".", written)
	if !inside || strings.ContainsAny(name, "$*?[") {
		return nil, errors.New("it is not the plain path of a file in the repo")
	}
	text, err := tree.Read(name, jsondoc.MaxBytes)
	if err == nil {
		text, err = jsondoc.Decode(text)
	}
	if err != nil {
		return nil, err
	}
	values, err := version.ParseValues(text)
	if err != nil {
		return nil, errors.New(diag.HideQuoted(err))
	}
	return values, nil
}
