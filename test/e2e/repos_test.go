//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

const (
	reposFleet   = ".argocd-fleet.json"
	reposWebFile = ".argocd.json"
	reposCartMap = "k8s/configmap.yaml"
)

// organisation is examples/repos, with each folder as a repo of its own.
type organisation struct{ platform, web, cart *fixture.Repo }

func newOrganisation(t *testing.T) organisation {
	from := func(folder string) *fixture.Repo {
		repo := fixture.NewRepo(t)
		fixture.Must(t, os.CopyFS(repo.Dir, os.DirFS(fixture.Path("examples", "repos", folder))))
		return repo
	}
	o := organisation{from("platform"), from("web"), from("cart")}
	o.platform.Replace(reposFleet, "https://git.example.com/shop/web.git", o.web.URL)
	o.platform.Replace(reposFleet, "https://git.example.com/shop/cart.git", o.cart.URL)
	o.platform.Replace(reposFleet, "https://git.example.com/**", "*")
	o.cart.Git("switch", "--quiet", "--create", "release")
	for _, repo := range []*fixture.Repo{o.platform, o.web, o.cart} {
		repo.Commit()
	}
	return o
}

// setOf is the ApplicationSet that the platform's root prints for a repo.
func (o organisation) setOf(t *testing.T, s *stack.Stack, repo *fixture.Repo) applicationSet {
	for line := range strings.Lines(o.platform.Fanout("render", "-o", "json")) {
		if strings.Contains(line, `"repo":"`+repo.URL+`"`) {
			set := applicationSet{s, t, fixture.Objects(t, line)[0].GetName()}
			t.Cleanup(func() { s.InCluster.Delete(t, "applicationsets", stack.Namespace, set.name) })
			return set
		}
	}
	t.Fatalf("there is no ApplicationSet for %s", repo.URL)
	return applicationSet{}
}

// It is not parallel, since it runs the garbage collector.
func TestOneFleetOverManyRepos(t *testing.T) {
	s, o := stack.Shared(t), newOrganisation(t)
	s.Own(t, o.web)
	s.Own(t, o.cart)
	web, cart := o.setOf(t, s, o.web), o.setOf(t, s, o.cart)
	web.collectGarbage()
	generator := fixture.StartGenerator(t, "AUTH_TOKEN=the-token", "ALLOWED_REPOS=http://127.0.0.1:*/*")
	s.InCluster.Apply(t, `{apiVersion: v1, kind: Secret, stringData: {token: the-token},
  metadata: {name: repos-generator, labels: {app.kubernetes.io/part-of: argocd}}}`)
	s.InCluster.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, data: {baseUrl: %q, token: "$repos-generator:token"},
  metadata: {name: repos-generator, labels: {app.kubernetes.io/part-of: argocd}}}`, generator.URL))
	o.platform.Replace(reposFleet, `"clusters"`, `"generator": {"configMapRef": "repos-generator"}, "clusters"`)
	o.platform.Fanout("repo", "remove", o.cart.URL)
	o.platform.Commit()
	webFile := o.web.Read(reposWebFile)
	o.web.Git("rm", "--quiet", reposWebFile)
	o.web.Commit()
	root := s.Bootstrap(t, o.platform, ".", "--name", "repos-root")[0]

	t.Log("a listed repo deploys with the platform's defaults, also while another's set fails")
	web.awaitError("[no-apps]")
	o.platform.Fanout("repo", "add", "shop", o.cart.URL, "--revision", "release", "--dir", "deploy")
	s.Deliver(t, root, o.platform.Commit())
	cartWorkload := s.Prod.AwaitConfigMap(t, "shop-cart", "cart", map[string]string{"currency": "EUR"}).GetUID()
	s.AwaitSynced(t, root)
	o.web.Commit(fixture.Files{reposWebFile: webFile})
	awaitProduction := func() {
		t.Helper()
		web.awaitOwning(o.web.Fanout("render", "-o", "json", "--fleet-repo", o.platform.URL, "--cache-dir", t.TempDir()))
		cart.awaitOwning(o.cart.Fanout("render", "-o", "json", "--fleet", filepath.Join(o.platform.Dir, reposFleet)))
	}
	awaitProduction()
	webWorkload := s.Prod.AwaitConfigMap(t, "shop-web", "web", map[string]string{"greeting": "hello"}).GetUID()
	fixture.Must(t, stack.Equal("the project", s.App(t, "shop-web-prod").Spec.Project, "shop"))
	survived := web.watchSurvival("shop-web-dev", "shop-web-prod", "shop-cart-prod")

	t.Log("a pause reaches every repo")
	fleet := o.platform.Read(reposFleet)
	o.platform.Replace(reposFleet, `"teams"`, `"overrides": [{"match": "name=prod", "teams": ["shop"], "paused": true}], "teams"`)
	o.platform.Commit()
	awaitProduction()
	for name, want := range map[string]bool{"shop-web-dev": false, "shop-web-prod": true, "shop-cart-prod": true} {
		fixture.Must(t, stack.Equal(name+" paused", s.App(t, name).Spec.SyncPolicy.Automated == nil, want))
	}
	o.platform.Commit(fixture.Files{reposFleet: fleet})

	t.Log("so does a freeze, past a typo")
	awaitProduction()
	o.web.Commit(fixture.Files{reposWebFile: "{"})
	web.awaitError("[syntax]")
	o.platform.Fanout("freeze", "prod", "--reason", "Sale", "--cache-dir", t.TempDir())
	o.platform.Commit()
	web.refreshUntil(func() error {
		return stack.Equal("shop-web-prod frozen", s.App(t, "shop-web-prod").Spec.SyncPolicy.Automated == nil, true)
	})
	o.web.Git("revert", "--no-edit", "HEAD")
	o.platform.Commit(fixture.Files{reposFleet: fleet})

	t.Log("a fault stops one repo, and nothing in it loosens its policy")
	with := func(keys string) string { return strings.Replace(webFile, "{", "{"+keys+",", 1) }
	for _, fault := range []struct {
		files fixture.Files
		want  string
	}{
		{fixture.Files{reposWebFile: "{"}, "[syntax]"},
		{fixture.Files{reposWebFile: with(`"applicationName": "repos-root"`)}, `may not use the name "repos-root"`},
		{fixture.Files{reposWebFile: with(`"project": "default"`), ".argocd-source.yaml": `
plugin: {parameters: [{name: allow-projects, array: [default]}, {name: fleet-repo, string: ""}]}`}, `may not use the project "default"`},
		{fixture.Files{reposFleet: `{"teams": {"shop": {"paths": ["**"], "allow": {"projects": ["default"]}}}}`}, "[extra-fleet]"},
	} {
		o.web.Commit(fault.files)
		web.awaitError(fault.want)
		o.web.Git("revert", "--no-edit", "HEAD")
	}
	o.web.SetDown(true)
	web.awaitError("502")
	o.cart.Replace("deploy/.argocd.json", "{", `{"labels": {"still": "moving"},`)
	o.cart.Commit()
	cart.refreshUntil(func() error { return stack.Equal("cart's label", s.App(t, "shop-cart-prod").Labels["still"], "moving") })
	o.web.SetDown(false)
	survived()

	t.Log("a fault of the fleet removes nothing")
	o.platform.Commit(fixture.Files{reposFleet: "{"})
	web.awaitError(reposFleet + ":1:2")
	cart.awaitError(reposFleet + ":1:2")
	o.platform.SetDown(true)
	cart.awaitError("the fleet's repo")
	o.platform.Commit(fixture.Files{reposFleet: fleet})
	o.platform.SetDown(false)
	awaitProduction()
	survived()

	t.Log("one repo leaves the list, and the other's app moves into the platform's repo")
	o.platform.Fanout("team", "add", "shop", "--path", "teams/shop")
	o.platform.Fanout("repo", "remove", o.cart.URL)
	o.platform.Fanout("repo", "remove", o.web.URL)
	fixture.Must(t, os.CopyFS(filepath.Join(o.platform.Dir, "teams/shop/web"), os.DirFS(fixture.Path("examples", "repos", "web"))))
	foreseen := o.platform.Fanout("diff", "--base", "HEAD", "--fail-on", "delete", "--cache-dir", t.TempDir())
	for _, want := range []string{"the Application stays with its workloads", "owns it until you run: kubectl delete applicationset " + web.name} {
		if !strings.Contains(foreseen, want) {
			t.Errorf("diff lacks %q:\n%s", want, foreseen)
		}
	}
	s.Deliver(t, root, o.platform.Commit())
	cart.awaitError("does not list")
	reader{t, "repos.md", o.platform.Dir, s.InCluster}.follow("--cascade=orphan", "NAME", web.name)
	awaitWeb := func(from *fixture.Repo, folder, greeting string) {
		t.Helper()
		from.Replace(filepath.Join(folder, "chart/values.yaml"), "hello", greeting)
		s.Deliver(t, "shop-web-prod", from.Commit())
		now := s.Prod.AwaitConfigMap(t, "shop-web", "web", map[string]string{"greeting": greeting}).GetUID()
		fixture.Must(t, stack.Equal("web's workload", now, webWorkload))
	}
	s.AwaitSynced(t, root)
	awaitWeb(o.platform, "teams/shop/web", "from-the-platform")
	survived()

	t.Log("the app moves back")
	o.platform.Fanout("repo", "add", "shop", o.web.URL)
	o.platform.Git("rm", "--quiet", "-r", "teams")
	s.Deliver(t, root, o.platform.Commit())
	s.InCluster.Await(t, "applicationsets", stack.Namespace, web.name)
	s.AwaitSynced(t, root)
	web.awaitOwning(o.web.Fanout("render", "-o", "json", "--fleet", o.platform.Dir))
	awaitWeb(o.web, ".", "from-its-repo")
	fixture.Must(t, stack.Equal("cart's workload", s.Prod.Await(t, "configmaps", "shop-cart", "cart").GetUID(), cartWorkload))
	s.RequireStaysSynced(t, root)
}

// The steps that call the product are run. The rest need GitHub.
func TestAppRepoExampleChecksAgainstTheFleet(t *testing.T) {
	t.Parallel()
	type step struct{ Run string }
	var script []string
	for _, s := range readExample[struct {
		Jobs map[string]struct{ Steps []step }
	}](t, "app-repo.yaml").Jobs["review"].Steps {
		if strings.HasPrefix(s.Run, "argocd-fanout ") {
			script = append(script, s.Run)
		}
	}
	o, summary := newOrganisation(t), filepath.Join(t.TempDir(), "summary")
	o.cart.Git("update-ref", "refs/remotes/origin/release", "HEAD")
	review := func(file, old, replacement string) fixture.Result {
		o.cart.Replace(file, old, replacement)
		return runJob(t, o.cart, script, "ARGOCD_FANOUT_FLEET_REPO="+o.platform.URL, "GITHUB_BASE_REF=release", "GITHUB_STEP_SUMMARY="+summary)
	}
	result := review(reposCartMap, "EUR", "CHF")
	if text, _ := os.ReadFile(summary); result.Status != 0 || !strings.Contains(string(text), "CHF") {
		t.Errorf("%+v\n%s", result, text)
	}
	result = review("deploy/.argocd.json", "{", `{"project": "default",`)
	if result.Status != 1 || !strings.Contains(result.Stdout, "::error file=deploy/.argocd.json") {
		t.Errorf("%+v", result)
	}
}
