// Package render expands the .argocd.json files of a repo into Argo CD Applications.
//
// It reads only the file system that it is given: no environment, clock, network or process.
// The same input gives the same bytes on any machine.
package render

import (
	"context"
	"io/fs"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

// Options say what to render. Only RepoURL is required. From Dir on, they are the plugin's parameters.
type Options struct {
	// RepoURL is the config repo's URL, which Applications name as the source of their values.
	RepoURL string
	// Revision is the revision that the file system stands for. Default: main.
	Revision string
	// RootName is the root Application's name, which no child may take.
	RootName string
	// Subtree is the path in the repo of the file system's root, if it holds only a part of the repo.
	Subtree string
	// Platform is the fleet file, if that lies in another repo and lists this one.
	Platform *Platform

	// Dir is the folder to scan, from the repo's root. Default: all of the file system.
	Dir string
	// Fleet is the fleet file, from the repo's root. Default: the outermost one on the way to Dir.
	Fleet string
	// FleetRepo and FleetRevision say where Fleet lies, for ReadPlatform.
	FleetRepo, FleetRevision string
	// Apps and Clusters are globs of names. Selector is a label selector over clusters.
	Apps     []string
	Clusters []string
	Selector string
	// Team limits the scan to one team's files.
	Team string
	// Zone is the zone to print. Default: the clusters that have none.
	Zone string
	// Kinds are some of applications, projects, environments, clusters and repos.
	Kinds []string
	// Namespace is where the objects go. Default: argocd.
	Namespace string
	// Vars win over every file.
	Vars map[string]string
	// AllowEmpty makes it no error if there is no app file.
	AllowEmpty bool
	// Strict makes warnings fail.
	Strict bool
	// ArgoCDVersion, such as "3.5", wins over the fleet file's. It picks the Helm by whose rules values are inlined.
	ArgoCDVersion string

	// The allow lists hold globs as in an AppProject. A nil list does not restrict, and an empty one allows nothing.
	AllowProjects   []string
	AllowClusters   []string
	AllowNamespaces []string
	AllowRepos      []string
	AllowNames      []string
}

// Platform is a fleet file, read once for all the repos that it lists. It is safe for parallel use.
type Platform = expand.Platform

// ReadPlatform reads the fleet file from the files of opts.FleetRepo. Its one error is the context's:
// those of the file are findings of each render.
func ReadPlatform(ctx context.Context, fsys fs.FS, opts Options) (*Platform, error) {
	return expand.ReadPlatform(ctx, fsys, expand.Options(opts))
}

// Result is what a render gives.
type Result struct {
	// Objects are sorted by kind, then name. There are none if the render failed.
	Objects []Object
	// Findings are sorted by place.
	Findings []Finding
}

// Object is a Kubernetes object.
type Object struct {
	Kind, Name string
	// JSON is the whole object on one line.
	JSON []byte
}

// Finding is an error or a warning about the input.
type Finding struct {
	// Severity is error, warning or note. Code is stable; docs/findings.md lists them.
	Severity, Code string
	// Path is from the repo's root. Line and Column count from 1. A finding about an option has none of the three.
	Path         string
	Line, Column int
	Message      string
	Hint         string
}

// Render expands the repo whose root is that of fsys.
// For a folder on disk use os.Root.FS, which keeps symlinks inside it.
//
// If the input has an error, Render returns the findings and no objects, never a shorter list.
// The error's text then shows every finding.
func Render(fsys fs.FS, opts Options) (Result, error) {
	return RenderContext(context.Background(), fsys, opts)
}

// RenderContext is Render that stops soon after ctx ends. It then returns an empty result and the context's cause.
func RenderContext(ctx context.Context, fsys fs.FS, opts Options) (Result, error) {
	expanded, err := expand.RunContext(ctx, fsys, expand.Options(opts), expand.Scope{OnlyEnabled: true})
	if err != nil {
		return Result{}, err
	}
	var result Result
	for _, o := range expanded.Objects {
		result.Objects = append(result.Objects, Object{o.Kind, o.Name, o.JSON})
	}
	for _, f := range expanded.Findings.Records() {
		result.Findings = append(result.Findings,
			Finding{f.Severity, f.Code, f.Path, f.Line, f.Column, f.Message, f.Hint})
	}
	if expanded.Failed() {
		return result, failure(expanded.Findings.Text(false) + expanded.Findings.Summary())
	}
	return result, nil
}

type failure string

func (f failure) Error() string { return string(f) }
