package judge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const globCases = 1500

var (
	clusterNames = []string{"dev", "prod-eu", "prod-us", "prod", "gke_shop_eu"}
	namespaces   = []string{"shop", "shop-dev", "kube-system", "a"}
	servers      = []string{"https://dev.example.com", "https://prod.example.com:6443", "https://prod.example.com/k8s/c1"}
	repos        = []string{
		"https://git.example.com/shop/api.git", "https://git.example.com/shop/group/api", "https://GIT.example.com/Other/api.git",
		"git@git.example.com:shop/api.git", "ssh://git@git.example.com/shop/api", "ssh://git@git.example.com:2222/shop/api.git",
	}
)

type dice struct{ *rand.Rand }

func (d dice) pick(values []string) string { return values[d.IntN(len(values))] }

// glob turns a piece of one of the values into a wildcard, and sometimes denies the result.
func (d dice) glob(values []string) string {
	text := d.pick(values)
	from := d.IntN(len(text))
	to := from + 1 + d.IntN(len(text)-from)
	text = d.pick([]string{
		text, "*", "**", strings.ToUpper(text), strings.TrimSuffix(text, ".git"),
		text[:from] + "*", text[:from] + "**", "*" + text[to:], text[:from] + "*" + text[to:],
		text[:from] + "?" + text[from+1:], text[:from] + "[a-p]" + text[from+1:], text[:from] + "[!a-p]*",
		text[:from] + "{" + text[from:to] + ",zz}" + text[to:],
	})
	// Under another scheme than ssh, a user name is refused as a credential.
	if strings.Contains(text, "://") && strings.Contains(text, "@") && !strings.HasPrefix(text, "ssh://") {
		return d.glob(values)
	}
	if d.IntN(4) == 0 {
		return "!" + text
	}
	return text
}

func (d dice) globs(values []string) []string {
	globs := make([]string, 1+d.IntN(3))
	for i := range globs {
		globs[i] = d.glob(values)
	}
	return globs
}

// A trial is one app file, with what Argo CD says of it.
type trial struct {
	repo        string
	destination v1alpha1.ApplicationDestination // with both halves, as the controller sees it
	byServer    bool                            // which half the file gives
	project     v1alpha1.AppProjectSpec
}

func (d dice) trial() trial {
	return trial{repo: d.pick(repos), destination: v1alpha1.ApplicationDestination{
		Name: d.pick(clusterNames), Server: d.pick(servers), Namespace: d.pick(namespaces),
	}}
}

func (c trial) permitted(t *testing.T) bool {
	project := v1alpha1.AppProject{Spec: c.project}
	permitted, err := project.IsDestinationPermitted(c.destination, nil)
	fixture.Must(t, err)
	return permitted && project.IsSourcePermitted(v1alpha1.ApplicationSource{RepoURL: c.repo})
}

// allowed is a policy's rule, with Argo CD as the judge of each glob alone: one plain glob must permit the trial,
// if there is any, and every deny glob.
func (c trial) allowed(t *testing.T) bool {
	plain, matched := false, false
	for _, repo := range c.project.SourceRepos {
		for _, d := range c.project.Destinations {
			alone := c
			alone.project = v1alpha1.AppProjectSpec{SourceRepos: []string{repo}, Destinations: []v1alpha1.ApplicationDestination{d}}
			denies := slices.ContainsFunc([]string{repo, d.Name, d.Namespace}, func(glob string) bool { return strings.HasPrefix(glob, "!") })
			if denies && !alone.permitted(t) {
				return false
			}
			plain, matched = plain || !denies, matched || !denies && alone.permitted(t)
		}
	}
	return matched || !plain
}

func caseName(i int) string { return fmt.Sprintf("c%d", i) }

// flagged validates the trials under a fleet file, and tells which of them got a finding with the code.
func flagged(t *testing.T, trials []trial, fleet map[string]any, code string) []bool {
	files := fixture.Files{".argocd-fleet.json": string(toJSON(t, fleet))}
	for i, c := range trials {
		half := fmt.Sprintf(`"name": %q`, c.destination.Name)
		if c.byServer {
			half = fmt.Sprintf(`"server": %q`, c.destination.Server)
		}
		files[caseName(i)+"/.argocd.json"] = fmt.Sprintf(`{"project": %q, "source": {"repoURL": %q, "path": "a"},
			"destination": {"namespace": %q, %s}, "clusters": {"x": {"enabled": true}}}`, caseName(i), c.repo, c.destination.Namespace, half)
	}
	dir := t.TempDir()
	files.Write(t, dir)
	report := fixture.Exec(t, fixture.Fanout(t, dir, "validate", "--format", "json", "--repo-url", configRepo))

	flags := make([]bool, len(trials))
	for _, f := range decodeFindings(t, report.Stdout) {
		var i int
		if _, err := fmt.Sscanf(f.Path, "c%d/", &i); err != nil || f.Code != code {
			t.Fatalf("unexpected finding %+v", f)
		}
		flags[i] = true
	}
	if hits := len(slices.DeleteFunc(slices.Clone(flags), func(flag bool) bool { return !flag })); hits < len(flags)/10 || hits > len(flags)*9/10 {
		t.Fatalf("%d of %d trials are flagged, so the comparison says little", hits, len(flags))
	}
	return flags
}

func TestPolicyGlobsAgreeWithAppProjects(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(1, 1))}
	trials, teams := make([]trial, globCases), map[string]any{}
	for i := range trials {
		c, allow := d.trial(), map[string][]string{"projects": {"*"}}
		c.project.SourceRepos = []string{"*"}
		switch i % 3 {
		case 0:
			allow["repos"] = d.globs(repos)
			c.project = v1alpha1.AppProjectSpec{SourceRepos: allow["repos"], Destinations: []v1alpha1.ApplicationDestination{{Server: "*", Namespace: "*"}}}
		case 1:
			allow["clusters"] = d.globs(clusterNames)
			for _, glob := range allow["clusters"] {
				c.project.Destinations = append(c.project.Destinations, v1alpha1.ApplicationDestination{Name: glob, Namespace: "*"})
			}
		case 2:
			allow["namespaces"] = d.globs(namespaces)
			for _, glob := range allow["namespaces"] {
				c.project.Destinations = append(c.project.Destinations, v1alpha1.ApplicationDestination{Server: "*", Namespace: glob})
			}
		}
		trials[i], teams[caseName(i)] = c, map[string]any{"paths": []string{caseName(i)}, "allow": allow}
	}
	for i, refused := range flagged(t, trials, map[string]any{"teams": teams}, "refused") {
		if refused == trials[i].allowed(t) {
			t.Errorf("refused is %t, unlike Argo CD, for %s at %s under %s", refused, trials[i].repo, toJSON(t, trials[i].destination), toJSON(t, trials[i].project))
		}
	}
}

// A file gives a cluster's name or its URL, and only Argo CD knows the other half. Where a project's
// answer depends on that half we may miss a refusal, but must never warn wrongly.
func TestProjectWarningAgreesWithAppProjects(t *testing.T) {
	d := dice{rand.New(rand.NewPCG(2, 2))}
	trials, projects, knowable := make([]trial, globCases), map[string]any{}, make([]bool, globCases)
	for i := range trials {
		c := d.trial()
		c.byServer, knowable[i] = d.IntN(2) == 0, d.IntN(4) > 0
		c.project.SourceRepos = [][]string{{"*"}, {"*"}, d.globs(repos)}[d.IntN(3)]
		for range 1 + d.IntN(3) {
			rule := v1alpha1.ApplicationDestination{Name: d.glob(clusterNames), Server: d.glob(servers), Namespace: d.glob(namespaces)}
			unknownHalf := &rule.Server
			if c.byServer {
				unknownHalf = &rule.Name
			}
			if knowable[i] {
				*unknownHalf = d.pick([]string{"", "", "", "*"})
			}
			c.project.Destinations = append(c.project.Destinations, rule)
		}
		trials[i], projects[caseName(i)] = c, c.project
	}
	for i, warned := range flagged(t, trials, map[string]any{"projects": projects}, "project-refuses") {
		if warned == trials[i].permitted(t) && (warned || knowable[i]) {
			t.Errorf("warned is %t, unlike Argo CD, for %s at %s under %s", warned, trials[i].repo, toJSON(t, trials[i].destination), toJSON(t, trials[i].project))
		}
	}
}
