package commands

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/edit"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/promotion"
	"github.com/argocd-fanout/argocd-fanout/internal/checkout/releases"
	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
	"github.com/argocd-fanout/argocd-fanout/internal/core/release"
	"github.com/argocd-fanout/argocd-fanout/internal/core/verdict"
	"github.com/argocd-fanout/argocd-fanout/internal/repo/gitrepo/gittest"
)

var modelSeeds = flag.Uint64("model-seeds", 4, "how many histories the model of the lock plays")

// workload is what Helm renders for a cluster. Each part is the time of the edit that made it, so newer is higher.
type workload struct{ template, value, setting, tag, own int }

func (w workload) shared() workload   { w.own = 0; return w }
func (w workload) untagged() workload { w.tag = 0; return w }

func (w workload) isBehind(other workload) bool {
	return w.template < other.template || w.value < other.value || w.setting < other.setting || w.tag < other.tag ||
		w.own < other.own
}

// fleetModel plays a team's days on a real repo, and knows nothing of the lock but its promises.
type fleetModel struct {
	*testing.T
	dice
	repo *gittest.Repo
	now  int
	// prod are the last stage's clusters. dev and qa come before.
	prod []string
	// runs has the clusters that are not held, and ran all that each has run, oldest first.
	runs map[string]workload
	ran  map[string][]workload
	// badTags and badFiles are what rollbacks have left.
	badTags  map[int]bool
	badFiles map[string][]workload
	hotfixed map[string]bool
	counts   map[string]int
}

const modelTemplate = `{apiVersion: v1, kind: ConfigMap, metadata: {name: api}, data: {parts:
  "parts %d {{ .Values.value }} {{ .Values.setting }} {{ .Values.image.tag }} {{ .Values.own | default 0 }}"}}`

func (m *fleetModel) writeFleet() {
	clusters := []string{`"dev": {}`, `"qa": {}`}
	for _, name := range m.prod {
		clusters = append(clusters, fmt.Sprintf(`%q: {"labels": {"env": "prod"}}`, name))
	}
	m.repo.Write(map[string]string{".argocd-fleet.json": `{"clusters": {` + strings.Join(clusters, ", ") + `}, "stages": [
		{"name": "test", "match": "name=dev"}, {"name": "staging", "match": "name=qa"},
		{"name": "prod", "match": "env=prod", "batch": 2}]}`})
}

func (m *fleetModel) open() *checkout.Checkout {
	c, err := checkout.Open(m.Context(), checkout.Request{Dir: m.repo.Dir, RepoURL: testOptions.RepoURL})
	if err != nil {
		m.Fatal(err)
	}
	return c
}

var partsPattern = regexp.MustCompile(`parts (\d+) (\d+) (\d+) (\d+) (\d+)`)

func (m *fleetModel) render() map[string]workload {
	c := m.open()
	defer c.Close()
	result, err := c.Expand(m.Context(), expand.Scope{})
	if err != nil || result.Failed() {
		m.Fatalf("%v %s", err, result.Findings.Text(false))
	}
	session := c.LocalSession(m.Context())
	defer session.Close()
	objects, apps := checkout.Applications(result.Objects)
	runs := map[string]workload{}
	for i, rendered := range session.Renderer(c.ConfigRepo(m.Context())).RenderAllAsYAML(m.Context(), apps) {
		match := partsPattern.FindStringSubmatch(string(slices.Concat(rendered.Documents...)))
		if match == nil {
			m.Fatalf("%s: %v", objects[i].Name, rendered.Err)
		}
		number := func(i int) int { n, _ := strconv.Atoi(match[i]); return n }
		if strings.Contains(string(objects[i].JSON), `"automated"`) {
			runs[objects[i].Placement.Cluster] = workload{number(1), number(2), number(3), number(4), number(5)}
		}
	}
	return runs
}

// apply passes over a refusal that has a cause, or that a person would act on.
func (m *fleetModel) apply(build func(*checkout.Checkout) edit.Edit) {
	c := m.open()
	defer c.Close()
	_, err := edit.Run(m.Context(), c, build(c), false)
	if refusal, is := errors.AsType[*edit.Refusal](err); err != nil &&
		(!is || refusal.Cause == "" && !strings.Contains(refusal.Message, "does not agree")) {
		m.Fatalf("at %d: %v", m.now, err)
	}
}

func (m *fleetModel) do(e edit.Edit) { m.apply(func(*checkout.Checkout) edit.Edit { return e }) }

func onClusters(clusters ...string) edit.Target {
	return edit.Target{Subject: edit.Subject{App: "api"}, Clusters: clusters}
}

func (m *fleetModel) editFiles() {
	now := strconv.Itoa(m.now)
	switch m.IntN(5) {
	case 0:
		m.repo.Write(map[string]string{"api/values.yaml": "value: " + now})
	case 1:
		m.repo.Write(map[string]string{"api/templates/map.yaml": fmt.Sprintf(modelTemplate, m.now)})
	case 2:
		m.repo.Write(map[string]string{"api/values." + m.one(m.prod...) + ".yaml": "own: " + now})
	case 3:
		text := m.repo.Git("show", "HEAD:api/.argocd.json")
		m.repo.Write(map[string]string{
			"api/.argocd.json": regexp.MustCompile(`"setting": \d+`).ReplaceAllString(text, `"setting": `+now)})
	case 4:
		m.do(promotion.Set{Target: onClusters("dev"), Images: map[string]string{"": now}})
	}
}

func (m *fleetModel) mergeRequest() {
	m.repo.Git("switch", "--quiet", "--force-create", "request")
	m.editFiles()
	m.repo.Commit(nil)
	m.do(promotion.Promote{Subject: edit.Subject{App: "api"}, To: []string{"staging"}}) // which must not ship it
	m.repo.Git("checkout", "--quiet", ".")
	m.repo.Git("switch", "--quiet", "main")
	m.repo.Git("merge", "--quiet", m.one("--squash", "--no-commit"), "request")
}

// rollOut takes a step on made-up evidence, by which one cluster may fail. It reports whether that was a rollback.
func (m *fleetModel) rollOut(failing string) (rolledBack bool) {
	m.apply(func(c *checkout.Checkout) edit.Edit {
		result, _ := c.Everything(m.Context())
		judge := func(p *expand.Placement) verdict.Verdict {
			if p.Cluster == failing {
				return verdict.Verdict{Kind: verdict.Fail, Cause: "it failed", RollsBack: true, Deployed: true}
			}
			return verdict.Verdict{Kind: verdict.Pass, Deployed: true}
		}
		planner := promotion.NewPlanner(releases.NewReader(m.Context(), c), result)
		way, err := planner.Way("api/.argocd.json", promotion.Evidence{Verdict: judge})
		if err != nil {
			m.Fatal(err)
		}
		plan := release.Next(way.Pipeline, release.Orders{RollsBack: true})
		rolledBack = plan.Step != nil && plan.Step.IsRollback()
		return promotion.Carry{Plans: []*promotion.Planned{{Way: way, Plan: plan}}}
	})
	return rolledBack
}

func (m *fleetModel) isRejected(cluster string, w workload) bool {
	return m.badTags[w.tag] || slices.Contains(m.badFiles[cluster], w.untagged())
}

// act does one thing, and says what it was.
func (m *fleetModel) act() string {
	anywhere := append([]string{"dev", "qa"}, m.prod...)
	switch n := m.IntN(20); {
	case n < 4:
		m.editFiles()
	case n < 5:
		m.mergeRequest()
	case n < 9:
		m.do(promotion.Promote{Subject: edit.Subject{App: "api"}, One: m.IntN(3) == 0})
		return "promotion"
	case n < 16:
		if m.rollOut(m.one("", "", "", "", m.one(anywhere...))) {
			return "rollback"
		}
		return "promotion"
	case n < 18:
		m.do(promotion.Rollback{Target: onClusters(m.one("dev", "qa", "prod", "prod", m.prod[0]))})
		return "rollback"
	case n < 19:
		cluster := m.one(m.prod...)
		if _, runs := m.runs[cluster]; runs && !m.hotfixed[cluster] {
			m.do(promotion.Set{Target: onClusters(cluster), Images: map[string]string{"": strconv.Itoa(m.now)}})
			m.hotfixed[cluster] = true
			return "hotfix"
		}
	default:
		m.prod = append(m.prod, fmt.Sprint("new", m.now))
		if m.writeFleet(); m.IntN(2) == 0 {
			m.repo.Write(map[string]string{fmt.Sprintf("api/values.new%d.yaml", m.now): fmt.Sprint("own: ", m.now)})
		}
		return "new cluster"
	}
	return "edit"
}

func (m *fleetModel) checkMoved(action, cluster string, now workload) {
	old, ranBefore := m.runs[cluster]
	earlier := m.ran[map[bool]string{true: "dev", false: "qa"}[cluster == "qa"]]
	isShared := func(w workload) bool { return w.shared() == now.shared() }
	switch {
	case action == "rollback" && ranBefore:
		m.checkRestored(cluster, old, now)
	case action == "hotfix":
		if now.untagged() != old.untagged() {
			m.Errorf("a hotfix took %s from %v to %v", cluster, old, now)
		}
	case now.isBehind(old):
		m.Errorf("%s took %s back from %v to %v", action, cluster, old, now)
	case cluster == "dev":
	case action == "edit", action == "new cluster" && ranBefore:
		m.Errorf("%s changed %s from %v to %v", action, cluster, old, now)
	case !slices.ContainsFunc(earlier, isShared):
		m.Errorf("%s gave %s %v, which the stage before never ran", action, cluster, now)
	case m.isRejected(cluster, now):
		m.Errorf("%s gave %s %v, which is rejected", action, cluster, now)
	case m.hotfixed[cluster]:
		m.Errorf("%s replaced the hotfix of %s", action, cluster)
	}
}

func (m *fleetModel) checkRestored(cluster string, old, now workload) {
	for _, wanted := range slices.Backward(m.ran[cluster]) {
		if wanted != old && !m.isRejected(cluster, wanted) {
			if now != wanted {
				m.Errorf("a rollback took %s from %v to %v, and not to %v", cluster, old, now, wanted)
			}
			break
		}
	}
	if m.isRejected(cluster, now) {
		m.Errorf("a rollback gave %s %v, which is rejected", cluster, now)
	}
	m.hotfixed[cluster] = false
}

func (m *fleetModel) step() {
	m.now++
	action := m.act()
	m.repo.Commit(nil)
	runs := m.render()
	m.Logf("%d %s: %v", m.now, action, runs)
	moved := slices.DeleteFunc(slices.Sorted(maps.Keys(runs)), func(c string) bool { return runs[c] == m.runs[c] })
	for _, cluster := range moved {
		m.checkMoved(action, cluster, runs[cluster])
	}
	for _, cluster := range moved {
		if old := m.runs[cluster]; action == "rollback" && old.tag != runs[cluster].tag {
			m.badTags[old.tag] = true
		} else if action == "rollback" {
			m.badFiles[cluster] = append(m.badFiles[cluster], old.untagged())
		}
		m.ran[cluster], m.counts[action] = append(m.ran[cluster], runs[cluster]), m.counts[action]+1
	}
	for cluster := range m.runs {
		if _, still := runs[cluster]; !still {
			m.Errorf("%s holds %s, which ran", action, cluster)
		}
	}
	m.runs = runs
}

func TestTheLockKeepsItsPromises(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			m := &fleetModel{T: t, dice: dice{rand.New(rand.NewPCG(seed, 7))}, repo: gittest.New(t), now: 1,
				prod: []string{"ap", "eu", "us"}, ran: map[string][]workload{}, badTags: map[int]bool{},
				badFiles: map[string][]workload{}, hotfixed: map[string]bool{}, counts: map[string]int{}}
			m.writeFleet()
			m.repo.Commit(map[string]string{
				"api/Chart.yaml": "{apiVersion: v2, name: api, version: 1.0.0}", "api/values.yaml": "value: 1",
				"api/templates/map.yaml": fmt.Sprintf(modelTemplate, 1),
				"api/.argocd.json": `{"source": {"path": "api", "helm": {"valuesObject": {"setting": 1}}},
					"images": {"api": "1"}, "syncPolicy": {"automated": {}}, "selectors": [{"match": "", "enabled": true}]}`,
			})
			m.do(promotion.Lock{Target: onClusters()})
			m.repo.Commit(nil)
			m.runs = m.render()
			for cluster, w := range m.runs {
				m.ran[cluster] = []workload{w}
			}
			for m.now < 45 && !t.Failed() {
				m.step()
			}
			if m.counts["promotion"] == 0 || m.counts["edit"] == 0 {
				t.Errorf("too little happened: %v", m.counts)
			}
		})
	}
}
