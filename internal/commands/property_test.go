package commands

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/appedit"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/fleetedit"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

var (
	someApps     = []string{"api", "db", "web"}
	someClusters = []string{"dev", "qa", "prod-eu", "prod-us"}
	testOptions  = expand.Options{RepoURL: "https://git.example.com/config.git", Revision: "main"}
)

type dice struct{ *rand.Rand }

func (d dice) one(options ...string) string { return options[d.IntN(len(options))] }

func (d dice) some(options ...string) []string {
	return slices.DeleteFunc(slices.Clone(options), func(string) bool { return d.IntN(3) > 0 })
}

func (d dice) version() string { return d.one("1.0.0", "1.1.0", "2.0.0") }

// object writes members in one of the ways that people do.
func (d dice) object(members ...string) string {
	if len(members) == 0 || d.IntN(2) == 0 {
		return "{" + strings.Join(members, ", ") + "}"
	}
	return "{\n  " + strings.Join(members, d.one(",\n  ", ", // remark\n  ")) + d.one("", ",", " /* remark */") + "\n}"
}

func (d dice) layer(members ...string) string {
	pin := fmt.Sprintf(d.one(`"chartRevision": %q`, `"ChartRevision": %q`, `"source": {"targetRevision": %q}`), d.version())
	return d.object(append(members, d.some(pin, `"valuesRevision": "`+d.one("main", "next")+`"`, `"paused": `+d.one("true", "false", `"true"`))...)...)
}

func (d dice) appFile(name string) string {
	var entries []string
	for _, cluster := range someClusters {
		if d.IntN(4) > 0 {
			entries = append(entries, fmt.Sprintf("%q: %s", cluster, d.layer(`"enabled": `+d.one("true", "true", "false"))))
		}
	}
	chart := fmt.Sprintf(`{"repoURL": "https://charts.example.com", "chart": %q, "targetRevision": %q}`, name, d.version())
	members := append(d.some(`"selectors": [`+d.layer(`"match": "env=prod"`, `"enabled": true`)+`]`, `"valuesRevision": "next"`,
		`"each": [{"id": "a"}, {"id": "b"}], "applicationName": "{{app}}-{{vars.id}}-{{cluster}}"`),
		d.one(`"source": `+chart, `"source": {"path": "{{dir}}"}`),
		`"syncPolicy": {"automated": `+d.one("{}", `{"prune": true}`, `{"prune": true, "enabled": false}`)+`}`,
		`"clusters": `+d.object(entries...))
	d.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	return d.one("", "\ufeff") + strings.ReplaceAll(d.object(members...), "\n", d.one("\n", "\r\n"))
}

func (d dice) repo() fstest.MapFS {
	overrides := d.some(`{"match": "name=prod-us", "paused": true}`, `{"match": "name=qa", "paths": ["db"], "chartRevision": "1.0.0"}`)
	repo := fstest.MapFS{".argocd-fleet.json": {Data: []byte(d.object(
		`"clusters": `+d.object(`"dev": {}`, `"qa": {}`, `"prod-eu": {"labels": {"env": "prod"}}`, `"prod-us": {"labels": {"env": "prod"}}`),
		`"stages": [{"name": "1", "match": "name=dev"}, {"name": "2", "match": "name=qa"}, {"name": "3", "match": "env=prod", "optional": true}]`,
		`"teams": {"all": {"paths": ["*"], "allow": {"projects": ["default"]}}}`,
		`"overrides": [`+strings.Join(overrides, ", ")+`]`))}}
	for _, name := range someApps {
		repo[name+"/.argocd.json"] = &fstest.MapFile{Data: []byte(d.appFile(name))}
	}
	return repo
}

// trial is an edit, with the Applications that it names and what must then hold of each.
type trial struct {
	edit     edit.Edit
	app      string
	clusters []string
	// holds is nil if there is nothing to check. It gets nil for a cluster with no Application.
	holds func(*expand.Placement) bool
}

func (d dice) trial(before *expand.Result) trial {
	subject := edit.Subject{App: d.one(someApps...)}
	clusters := append(d.some(someClusters...), d.one(someClusters...))
	where := clusters
	switch d.IntN(5) {
	case 0:
		clusters, where = []string{"prod-eu", "prod-us"}, []string{"prod-*"}
	case 1:
		clusters, where = before.Fleet.ClusterNames(), []string{"3"}
		clusters = slices.DeleteFunc(clusters, func(name string) bool { return before.Fleet.StageOf(name) != 2 })
	}
	target, version, from := edit.Target{Subject: subject, Clusters: where}, d.version(), d.one(someClusters...)
	on := func(e edit.Edit, holds func(*expand.Placement) bool) trial {
		return trial{e, subject.App, clusters, holds}
	}
	return []trial{
		on(appedit.Enable(target), func(p *expand.Placement) bool { return p != nil }),
		on(appedit.Disable(target), func(p *expand.Placement) bool { return p == nil }),
		on(appedit.Pause(target), func(p *expand.Placement) bool { return p == nil || p.Paused }),
		on(appedit.Resume(target), func(p *expand.Placement) bool { return p == nil || !p.Paused }),
		on(promotion.Set{Target: target, ChartRevision: version}, func(p *expand.Placement) bool { return p == nil || p.ChartRevision == version }),
		on(promotion.Set{Target: target, ValuesRevision: "v7", UnpinChart: true}, func(p *expand.Placement) bool { return p == nil || p.ValuesRevision == "" || p.ValuesRevision == "v7" }),
		on(promotion.Promote{Subject: edit.Subject{App: subject.App, Force: true}, From: from, To: where, Follow: true, Tidy: d.IntN(2) == 0}, func(p *expand.Placement) bool {
			source := find(before, subject.App, from)
			return p == nil || p.Release().Equal(source.Release())
		}),
		on(promotion.Promote{Subject: subject, To: where[:1]}, nil),
		{promotion.Promote{Subject: subject, Tidy: true}, subject.App, nil, nil},
		{fleetedit.AddCluster{Name: from, Labels: map[string]string{"env": d.one("prod", "test")}, Server: "https://" + from}, "", []string{from}, nil},
		{fleetedit.AddCluster{Name: "spare", Labels: map[string]string{"env": d.one("prod", "test")}, Unset: d.some("labels", "zone")}, "", []string{"spare"}, nil},
		{fleetedit.RemoveCluster{Names: []string{"spare"}}, "", nil, nil},
		{fleetedit.AddEnvironment{Environment: fleetedit.Environment{Team: "all", Match: new("name=" + from)}, Quota: map[string]string{"pods": version[:1]}}, "all-environment", []string{from}, nil},
		{fleetedit.RemoveEnvironment{Team: "all", Match: new("name=" + from)}, "all-environment", []string{from}, nil},
	}[d.IntN(14)]
}

func find(result *expand.Result, app, cluster string) *expand.Placement {
	for _, p := range result.Placements {
		if p.App == app && p.Cluster == cluster && p.Enabled {
			return p
		}
	}
	return nil
}

// unnamed maps each Application that the trial does not name to its JSON.
func (tr trial) unnamed(result *expand.Result) map[string]string {
	others := map[string]string{}
	for _, o := range result.Objects {
		if p := o.Placement; p != nil && (tr.app != "" && p.App != tr.app || !slices.Contains(tr.clusters, p.Cluster)) {
			others[o.Name] = string(o.JSON)
		}
	}
	return others
}

// TestOnlyTheNamedApplicationsDiffer makes chains of edits on made-up repos, and judges each by rendering the written files afresh.
func TestOnlyTheNamedApplicationsDiffer(t *testing.T) {
	made := map[string]int{}
	for seed := range uint64(60) {
		d := dice{rand.New(rand.NewPCG(seed, 1))}
		repo := d.repo()
		before := expand.Run(repo, testOptions, expand.Scope{})
		if before.Failed() {
			t.Fatalf("seed %d: %s", seed, before.Findings.Text(false))
		}
		for range 15 {
			tr := d.trial(before)
			outcome, err := edit.Plan(edit.Input{FS: repo, Options: testOptions}, tr.edit)
			if _, refused := errors.AsType[*edit.Refusal](err); refused && !strings.Contains(err.Error(), "folding") && !strings.Contains(err.Error(), "cannot edit") {
				continue
			} else if err != nil {
				t.Fatalf("seed %d: %#v: %v", seed, tr.edit, err)
			}
			for _, file := range outcome.Files {
				made[fmt.Sprintf("%T", tr.edit)]++
				repo[file.Path] = &fstest.MapFile{Data: file.New}
			}
			after := expand.Run(repo, testOptions, expand.Scope{})
			if fault := tr.judge(repo, outcome, before, after); fault != "" {
				t.Fatalf("seed %d: %#v: %s", seed, tr.edit, fault)
			}
			before = after
		}
	}
	if len(made) != 10 || slices.Min(slices.Collect(maps.Values(made))) < 3 {
		t.Errorf("too few of some kind of edit were made: %v", made)
	}
}

func (tr trial) judge(repo fstest.MapFS, outcome *edit.Outcome, before, after *expand.Result) string {
	if after.Failed() {
		return after.Findings.Text(false)
	}
	if !maps.Equal(tr.unnamed(before), tr.unnamed(after)) {
		return "another Application differs"
	}
	for _, cluster := range tr.clusters {
		if tr.holds != nil && !tr.holds(find(after, tr.app, cluster)) {
			return "it did not do its job on " + cluster
		}
	}
	for _, file := range outcome.Files {
		_, removes := tr.edit.(fleetedit.RemoveCluster)
		if old, edited := string(file.Old), string(file.New); !removes && strings.Count(old, "remark") != strings.Count(edited, "remark") ||
			strings.Contains(old, "\r\n") && strings.Count(edited, "\n") != strings.Count(edited, "\r\n") {
			return "a comment or a line end is lost"
		}
	}
	if again, err := edit.Plan(edit.Input{FS: repo, Options: testOptions}, tr.edit); err != nil || len(again.Files) > 0 {
		return fmt.Sprintf("a second time gives %v, %v", again, err)
	}
	return ""
}
