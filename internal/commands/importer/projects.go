package importer

import (
	"fmt"
	"maps"
	"slices"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/names"
	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/core/config"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/keys"
)

// project is an AppProject of the input.
type project struct {
	provenance
	name string
	spec *jsondoc.Node
	// lost names a label or an annotation that a fleet file has no place for.
	lost string
}

func parseProject(data []byte, from provenance) (*project, error) {
	object, err := argo.Parse(data) // the metadata is that of any object
	if err != nil {
		return nil, err
	}
	p := &project{provenance: from, name: object.Metadata().Name().Str(), spec: cleanProject(object)}
	// A root sets the order and the protection of its projects by itself.
	steersParent := []string{names.SyncWaveAnnotation, names.SyncOptionsAnnotation,
		"argocd.argoproj.io/compare-options"}
	for key := range jsondoc.Overlay(object.Metadata().Labels(), object.Metadata().Annotations()).All() {
		if !isBookkeeping(key, "") && !slices.Contains(steersParent, key) {
			p.lost = key
		}
	}
	return p, nil
}

func cleanProject(object *argo.Application) *jsondoc.Node {
	return keys.Project.Clean(object.Spec().Node()).Or(jsondoc.NewObject())
}

// planProjects adds the projects that come back equal, and that allow every Application of the drafts.
func (im *importer) planProjects(all []*project, drafts []*draft) {
	byName := map[string][]*project{}
	for _, p := range all {
		if !slices.ContainsFunc(im.fleet.Projects, func(known config.Project) bool { return known.Name == p.name }) {
			byName[p.name] = append(byName[p.name], p)
		}
	}
	leave := func(name, reason, hint string) {
		im.caveat(byName[name][0].place, "the AppProject %q is not imported: %s", name, reason).WithHint("%s", hint)
		delete(byName, name)
	}
	const stays = "go on applying it as you do now"
	for name, copies := range byName {
		if im.plan.path == "" {
			leave(name, "no new fleet file is written", stays+", or pass --merge to add it to a fleet file")
		} else if lost := copies[0].lost; lost != "" {
			leave(name, fmt.Sprintf("a fleet file has no place for its label or annotation %q", lost), stays)
		}
	}
	for plan := im.plan; len(byName) > 0 || im.plan.projects != nil; {
		plan.projects = nil
		for name, copies := range byName {
			plan.projects = plan.projects.With(name, copies[0].spec)
		}
		_ = im.setFleet(plan) // the file has been edited before; if it fails now, so does the render
		faults := im.faultsOfProjects(byName, im.render(im.scanned(), drafts...))
		if len(faults) == 0 {
			return
		}
		for name, reason := range faults {
			leave(name, reason, stays)
		}
	}
}

func (im *importer) faultsOfProjects(byName map[string][]*project, result *expand.Result) map[string]string {
	faults := map[string]string{}
	for _, f := range errorsOf(result) {
		for _, at := range placesOf(f) {
			if name := im.projectAt(at); byName[name] != nil {
				faults[name] = f.Message
			}
		}
	}
	if result.Failed() && len(faults) > 0 {
		return faults
	}
	printed := map[string]map[string]string{}
	for _, object := range result.Objects {
		if parsed, err := argo.Parse(object.JSON); object.Kind == "AppProject" && err == nil {
			if printed[object.Name] == nil {
				printed[object.Name] = map[string]string{}
			}
			printed[object.Name][object.Zone] = cleanProject(parsed).JSON()
		}
	}
	for name, copies := range byName {
		wanted := map[string]string{}
		for _, p := range copies {
			if wanted[p.zone] = p.spec.JSON(); wanted[p.zone] != copies[0].spec.JSON() {
				faults[name] = "the input has two of that name, which differ"
			}
		}
		if faults[name] == "" && !maps.Equal(wanted, printed[name]) {
			faults[name] = "it does not come back equal, in just the zones that have it"
		}
	}
	return faults
}

// projectAt names the last project that starts before a place in the fleet file.
func (im *importer) projectAt(at diag.Pos) (name string) {
	nearest := 0
	for _, p := range im.fleet.Projects {
		start := p.Spec.Node().KeyPos()
		if start.Path() == at.Path() && nearest < start.Offset && start.Offset <= at.Offset {
			name, nearest = p.Name, start.Offset
		}
	}
	return name
}
