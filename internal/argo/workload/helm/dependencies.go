package helm

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/yaml"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/argo/workload/fetch"
	"github.com/argocd-fanout/argocd-fanout/internal/base/once"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// Location says where a chart is and how it may get its dependencies.
type Location struct {
	Files *repofs.FS
	Dir   string
	// ArgoCD picks the Helm.
	ArgoCD       argo.Version
	Dependencies Reach
}

// Reach is from where a chart may take the dependencies that it declares.
type Reach int

// Committed allows only its charts/ folder, and InRepo also file:// paths.
const (
	Anywhere Reach = iota
	InRepo
	Committed
)

// Charts loads each chart once, and is safe for parallel use.
type Charts struct {
	store   fetch.Fetcher
	parsed  once.Map[folder, *chart.Chart]
	built   once.Map[Location, *chart.Chart]
	schemas once.Map[*byte, validator]
}

// NewCharts makes an empty set of charts that gets dependencies and remote schemas from store.
func NewCharts(store fetch.Fetcher) *Charts { return &Charts{store: store} }

// Check reports why a chart or one of its dependencies cannot be loaded.
func (c *Charts) Check(at Location) error {
	_, err := c.load(at)
	return err
}

func (c *Charts) parse(f folder) (*chart.Chart, error) { return c.parsed.Do(f, f.load) }

// load returns the chart with its dependencies. Like Argo CD, it does what "helm dependency build"
// would, and only if one of them is not in charts/.
func (c *Charts) load(at Location) (*chart.Chart, error) {
	return c.built.Do(at, func() (*chart.Chart, error) {
		parsed, err := c.parse(folder{files: at.Files, dir: at.Dir, argoCD: at.ArgoCD})
		if err != nil {
			return nil, err
		}
		isMissing := func(d *chart.Dependency) bool { return !holds(parsed, d.Name) }
		if !slices.ContainsFunc(parsed.Metadata.Dependencies, isMissing) {
			return parsed, nil
		}
		return c.build(at, parsed)
	})
}

func holds(parent *chart.Chart, name string) bool {
	return slices.ContainsFunc(parent.Dependencies(), func(c *chart.Chart) bool { return c.Name() == name })
}

func (c *Charts) build(at Location, parsed *chart.Chart) (*chart.Chart, error) {
	wanted, err := c.lockedDependencies(clone(parsed))
	if err != nil {
		return nil, err
	}
	var fetched []*chart.Chart
	for _, dependency := range wanted {
		isLocal := strings.HasPrefix(dependency.Repository, "file://")
		if dependency.Repository == "" || at.Dependencies == Committed || at.Dependencies == InRepo && !isLocal {
			if !holds(parsed, dependency.Name) {
				return nil, fmt.Errorf("the chart's dependency %s is not committed in %s", dependency.Name,
					path.Join(at.Dir, "charts"))
			}
			continue
		}
		subchart, err := c.dependency(at, dependency)
		if err != nil {
			return nil, fmt.Errorf("the chart's dependency %s: %w", dependency.Name, err)
		}
		if !slices.Contains(fetched, subchart) { // it may be used under several aliases
			fetched = append(fetched, subchart)
		}
	}
	built := clone(parsed)
	built.SetDependencies(slices.DeleteFunc(built.Dependencies(), func(vendored *chart.Chart) bool {
		return slices.ContainsFunc(fetched, func(c *chart.Chart) bool { return c.Name() == vendored.Name() })
	})...)
	for _, subchart := range fetched {
		built.AddDependency(clone(subchart))
	}
	return built, nil
}

func (c *Charts) dependency(at Location, dependency *chart.Dependency) (*chart.Chart, error) {
	written, isLocal := strings.CutPrefix(dependency.Repository, "file://")
	if !isLocal {
		tree, err := c.store.Chart(dependency.Repository, dependency.Name, dependency.Version, false)
		if err != nil {
			return nil, err
		}
		return c.parse(folder{files: tree.FS, dir: ".", packed: true, argoCD: at.ArgoCD})
	}
	dir, err := localDependency(at.Dir, written)
	if err != nil {
		return nil, err
	}
	subchart, err := c.parse(folder{files: at.Files, dir: dir, argoCD: at.ArgoCD})
	if err == nil && !chartutil.IsCompatibleRange(dependency.Version, subchart.Metadata.Version) {
		return nil, fmt.Errorf("%s has version %s, not %s", dir, subchart.Metadata.Version, dependency.Version)
	}
	return subchart, err
}

func localDependency(chartDir, written string) (string, error) {
	if path.IsAbs(written) {
		return "", fmt.Errorf("%s %w", written, repofs.ErrOutside)
	}
	return repofs.Join(chartDir, written)
}

// lockedDependencies returns those of the lock file if there is one, with repositories by URL.
func (c *Charts) lockedDependencies(parent *chart.Chart) ([]*chart.Dependency, error) {
	declared := parent.Metadata.Dependencies
	helm2Digest := digest(map[string][]*chart.Dependency{"dependencies": declared})
	for _, dependency := range declared {
		name, isAlias := strings.CutPrefix(dependency.Repository, "@")
		if !isAlias {
			name, isAlias = strings.CutPrefix(dependency.Repository, "alias:")
		}
		if isAlias {
			var err error
			if dependency.Repository, err = c.store.RepoNamed(name); err != nil {
				return nil, err
			}
		}
	}
	lock := parent.Lock
	if lock == nil {
		return declared, nil
	}
	if lock.Digest != digest([2][]*chart.Dependency{declared, lock.Dependencies}) && lock.Digest != helm2Digest {
		return nil, errors.New("the chart's lock file is out of step with its dependencies; run \"helm dependency update\"")
	}
	return lock.Dependencies, nil
}

func digest[T any](dependencies T) string {
	data, _ := json.Marshal(dependencies) // they were decoded from JSON
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// Folders lists the folders that loading a chart can read: its own and those of its file:// dependencies.
func Folders(files *repofs.FS, dir string) []string {
	folders := []string{dir}
	for _, name := range []string{"Chart.yaml", "requirements.yaml", "Chart.lock", "requirements.lock"} {
		var file struct {
			Dependencies []chart.Dependency `json:"dependencies"`
		}
		data, err := files.ReadFile(path.Join(dir, name))
		if err != nil || yaml.Unmarshal(data, &file) != nil {
			continue
		}
		for _, dependency := range file.Dependencies {
			if written, ok := strings.CutPrefix(dependency.Repository, "file://"); ok {
				if found, err := localDependency(dir, written); err == nil {
					folders = append(folders, found)
				}
			}
		}
	}
	return folders
}
