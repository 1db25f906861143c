package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/appset"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

const liveHint = "import its live Applications: pass --argocd, --kubeconfig or --context, " +
	"or pipe in what `kubectl get applications -o yaml` prints"

// collect gives the input's Applications, and those that its sets generate.
func (im *importer) collect(in *Input) []*application {
	var applications []*application
	owned := map[identity][]*application{}
	for _, a := range in.applications {
		if a.isRoot() {
			im.caveat(a.place, "the Application %q is a root of this plugin, so it is passed over", a.name).
				WithHint("leave it out of the input: a root cannot make itself")
			continue
		}
		if applications = append(applications, a); a.setName != "" {
			owned[identity{a.zone, a.setName}] = append(owned[identity{a.zone, a.setName}], a)
		}
	}
	repos := &appset.Repos{Open: im.OpenRepo}
	for _, set := range in.sets {
		if set.Spec.IgnoreApplicationDifferences != nil {
			im.caveat(set.place, "ignoreApplicationDifferences of the ApplicationSet %q is not carried over",
				set.name()).
				WithHint("give the root Application ignoreDifferences for the same fields")
		}
		expansion, err := appset.Expand(set.Set, appset.World{Clusters: im.generatorClusters(set), Repos: repos})
		if err == nil {
			set.reads = expansion.Reads
		}
		// The live Applications are the better witness: they are what runs. The set then only says why they do.
		switch live := owned[identity{set.zone, set.name()}]; {
		case live == nil && err != nil:
			im.refuseSet(set, err)
		case live == nil:
			im.warnOfExpansion(set, expansion)
			applications = append(applications, im.generated(set, expansion)...)
		case err == nil:
			explainLive(live, set, expansion)
		}
	}
	return applications
}

func (im *importer) refuseSet(set *applicationSet, err error) {
	hint := liveHint
	if errors.Is(err, appset.ErrNoClusters) {
		hint = "add its Argo CD's cluster Secrets to the input, or list the clusters in a fleet file; or " + hint
	} else if _, ofRepo := errors.AsType[*appset.RepoError](err); ofRepo {
		hint = "check your access to it, or pass --repo-map URL=DIR; or " + hint
	}
	im.Findings.Add(diag.NotImported, set.place.At(), "the ApplicationSet %q is not imported: %s",
		set.name(), diag.OneLine(err)).
		WithHint("%s", hint)
	im.SetsLeft++
}

func (im *importer) warnOfExpansion(set *applicationSet, expansion *appset.Expansion) {
	if len(expansion.Applications) == 0 {
		im.caveat(set.place, "the ApplicationSet %q generates no Application", set.name()).
			WithHint("if it has live ones, the input lacks a cluster or a label, or the repo lacks a file")
	}
	if unset := strings.Join(expansion.Unset, ", "); unset != "" {
		im.caveat(set.place, "the ApplicationSet %q leaves %s in an Application, for lack of a value", set.name(),
			unset).
			WithHint("Argo CD does the same; if the live Application has a value there, import that")
	}
	if policy := set.Spec.SyncPolicy.ApplicationsSync; policy != "" && policy != "sync" {
		im.caveat(set.place, "the ApplicationSet %q has the policy %s, so what runs may differ from what it generates",
			set.name(), policy).
			WithHint("to be sure, %s", liveHint)
	}
	if stray := im.strayDestination(set, expansion); stray != "" {
		im.caveat(set.place, "the ApplicationSet %q names the cluster %s, for which the input has no Secret",
			set.name(), stray).
			WithHint("if Argo CD has none either, the controller makes no Application for it; disable it in the new file")
	}
	for _, doubt := range expansion.Doubts {
		im.caveat(set.place, "the ApplicationSet %q is read as by Argo CD 3.4 with its default settings; %s",
			set.name(), doubt).
			WithHint("if yours differs, %s", liveHint)
	}
}

// strayDestination names a cluster that the set deploys to and that is not among its Argo CD's Secrets, if any are
// given.
func (im *importer) strayDestination(set *applicationSet, expansion *appset.Expansion) string {
	known := map[string]bool{}
	for _, c := range im.secretsOf(set.zone) {
		known[c.Name], known[c.Server], known[appset.Local.Name], known[appset.Local.Server] = true, true, true, true
	}
	for _, g := range expansion.Applications {
		if at := addressOf("", g.Application.Spec().Destination()).value; len(known) > 0 && !known[at] {
			return repourl.WithoutCredentials(at)
		}
	}
	return ""
}

// generated gives the Applications that the controller would create.
func (im *importer) generated(set *applicationSet, expansion *appset.Expansion) (applications []*application) {
	counts, dropped := map[string]int{}, ""
	for _, g := range expansion.Applications {
		counts[g.Application.Metadata().Name().Str()]++
	}
	for i, g := range expansion.Applications {
		spec := g.Application.Spec()
		known, unknown := splitUnknown(keys.Spec, spec.Node().With(hydratorKey, nil))
		if unknown != nil {
			dropped = unknownField(keys.Spec, spec.Node().With(hydratorKey, nil))
			spec = spec.Of(known.With(hydratorKey, spec.Node().Get(hydratorKey)))
		}
		a := newApplication(g.Application.WithSpec(spec), set.name(), set.provenance)
		a.explain(set, g)
		expansion.Applications[i] = appset.Generated{} // a large set's trees can go now
		switch count := counts[a.name]; {
		case count == 1 || a.name == "":
			applications = append(applications, a)
		case count > 1:
			im.Applications, counts[a.name] = im.Applications+1, 0
			im.refuse(a, fmt.Sprintf("its set generates that name %d times, so the controller makes none", count),
				"make the names differ; or, if one runs from before, "+liveHint)
		}
	}
	if dropped != "" {
		im.caveat(set.place, "the template of the ApplicationSet %q has spec.%s, which the controller drops",
			set.name(), dropped).
			WithHint("it is left out here too; if it is misplaced, put it right in the new file after the handover")
	}
	return applications
}

func explainLive(live []*application, set *applicationSet, expansion *appset.Expansion) {
	byName := map[string]appset.Generated{}
	for _, g := range expansion.Applications {
		byName[g.Application.Metadata().Name().Str()] = g
	}
	for _, a := range live {
		if g, found := byName[a.name]; found {
			a.explain(set, g)
		}
	}
}

// warnOfNewFolders is for a set that still runs when the new files are pushed, and would take them for its own.
func (im *importer) warnOfNewFolders(set *applicationSet) {
	isNew := func(folder string) bool {
		entries, _ := fs.ReadDir(im.Repo, folder) // one that is not there has none
		return len(entries) == 0
	}
	for _, read := range set.reads {
		if url, _ := read.Repo(); !repourl.Same(url, im.Root.RepoURL) {
			continue
		}
		for _, file := range im.Files {
			if file.Old == nil && read.Takes(file.Path, isNew) {
				im.caveat(set.place, "the git generator of the ApplicationSet %q would make an Application for %s",
					set.name(), file.Path).
					WithHint("remove the set before you push, or import into another folder")
				return
			}
		}
	}
}
