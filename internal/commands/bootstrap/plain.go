package bootstrap

import (
	"cmp"
	"errors"
	"fmt"
	"path"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/plain"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// usePlain takes the options that the folder was written with, since a root over plain files has no parameters.
func (r *Request) usePlain(repo *checkout.Checkout) error {
	o := repo.Options
	switch {
	case r.Per == "team":
		return errors.New("plain files hold no broken file, so teams need no roots of their own; use --per cluster")
	case len(o.Apps)+len(o.Clusters)+len(o.Kinds)+len(o.Vars) > 0, o.Selector+o.Team != "", o.AllowProjects != nil:
		return errors.New("a root over plain files reads a whole zone; give the other parameters to `render --out`")
	}
	folder, err := plain.FolderAt(repo, r.Plain)
	if err != nil {
		return err
	} else if folder.InRepo == "" {
		return fmt.Errorf("%s is outside the repo, so no root can read it", folder.Name)
	}
	if r.Options, err = folder.Recorded(); err != nil {
		return err
	}
	r.Options.Zone, r.Plain = o.Zone, path.Join(folder.InRepo, plain.ZoneFolder(o.Zone))
	r.Options.RepoURL = cmp.Or(r.Given.RepoURL, r.Options.RepoURL)
	r.Options.Revision = cmp.Or(r.Given.Revision, r.Options.Revision)
	r.Options.Namespace, r.Options.AllowEmpty = cmp.Or(r.Given.Namespace, r.Options.Namespace), true
	return nil
}

// planPlain names the roots unlike the sidecar's. Under the same name, the way back to the sidecar would prune
// the listed repos' Applications.
func (r *Request) planPlain() []root {
	name := r.nameFor(expand.Options{RepoURL: r.Options.RepoURL, Revision: r.Options.Revision, Zone: r.Options.Zone,
		Dir: path.Dir(r.Plain) + "-plain"})
	whole := root{name: name, path: r.Plain, opts: r.Options, owns: ownsAll}
	if r.Per == "" {
		return []root{whole}
	}
	var roots []root
	if r.Result.PrintsFleet {
		own := whole
		own.name, own.include = names.FleetRoot(name), plain.FleetFolder+"/*"
		roots = append(roots, own)
	}
	whole.opts.Kinds = []string{expand.KindApplications}
	for _, cluster := range r.clusters() {
		own := whole
		own.name, own.include = names.ClusterRoot(name, cluster), plain.ClusterFolder(cluster)+"/*"
		roots = append(roots, own)
	}
	return roots
}

// directory is the source's key that makes Argo CD read the files as they are.
func (root root) directory() jsondoc.Member {
	directory := jsondoc.NewObject(jsondoc.M("recurse", jsondoc.NewBool(true)))
	if root.include != "" {
		directory = directory.With("include", jsondoc.NewString(root.include))
	}
	return jsondoc.M("directory", directory)
}
