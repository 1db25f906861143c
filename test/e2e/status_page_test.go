//go:build e2e

package e2e

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

var screenshots = flag.String("screenshots", "", "a folder for pictures of the status page")

// statusServer is a running "status --serve".
type statusServer struct {
	address string
	cmd     *exec.Cmd
	// stop sends SIGTERM, on which it must end with status 0.
	stop func()
}

func startStatusServer(t testing.TB, cmd *exec.Cmd) *statusServer {
	stderr, err := cmd.StderrPipe()
	fixture.Must(t, err)
	fixture.EndWithTests(cmd)
	fixture.Must(t, cmd.Start())
	s := &statusServer{cmd: cmd, stop: sync.OnceFunc(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // Wait reports one that has ended already
		if err := cmd.Wait(); err != nil {
			t.Errorf("status --serve: %v", err)
		}
	})}
	t.Cleanup(s.stop)
	said := ""
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
		if address, found := strings.CutPrefix(lines.Text(), "serving http://"); found {
			s.address = address
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return s
		}
	}
	t.Fatalf("status --serve did not start:\n%s", said)
	return nil
}

// visitor has the page open.
type visitor struct {
	*fixture.Browser
	t testing.TB
}

func (v visitor) text(selector string) string {
	return strings.Join(strings.Fields(v.Eval(fmt.Sprintf("document.querySelector(%q)?.innerText", selector))), " ")
}

func (v visitor) await(selector string, texts ...string) {
	v.t.Helper()
	stack.Eventually(v.t, func() error {
		shown := v.text(selector)
		if i := slices.IndexFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }); i >= 0 {
			return fmt.Errorf("%s lacks %q; the page says: %s %s", selector, texts[i], v.text("body"), v.Complaints)
		}
		return nil
	})
}

func (v visitor) require(expression, want string) {
	v.t.Helper()
	if got := v.Eval(expression); got != want {
		v.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// look checks that nothing sticks out of a window, and takes a picture.
func (v visitor) look(name string, width, height int, scheme string) {
	v.t.Helper()
	v.SetScreen(width, height, scheme)
	v.require("document.documentElement.scrollWidth <= innerWidth", "true")
	if *screenshots != "" {
		v.Screenshot(filepath.Join(*screenshots, name+".png"))
	}
}

// pageFleet has four apps at 1.0.0. Only mailer runs on the canary, which soaks, and billing 1.1.0 is Degraded in staging.
func pageFleet(t *testing.T) (*pipeline, *fixture.Repo) {
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	s.Alias(t, "canary", s.InCluster)
	files := fixture.Files{"billing/values.staging.yaml": "fragile: 1.1.0", ".argocd-fleet.json": `{
  "clusters": {"dev": {}, "staging": {}, "canary": {}, "prod": {}},
  "stages": [{"name": "dev", "match": "name=dev"}, {"name": "staging", "match": "name=staging", "grace": "1s"},
    {"name": "canary", "match": "name=canary", "soak": "30m"}, {"name": "prod", "match": "name=prod", "manual": true}],
  "defaults": {"destination": {"namespace": "default"}, "syncPolicy": {"automated": {"prune": true}, "retry": {"limit": 0}}}
}`}
	for _, app := range []string{"basket", "billing", "mailer", "ratings"} {
		files[app+"/values.yaml"] = "message: one"
		files[app+"/.argocd.json"] = fmt.Sprintf(`{"source": {"repoURL": %q, "chart": %q, "targetRevision": "1.0.0"}, "clusters":
  {"dev": {"enabled": true}, "staging": {"enabled": true}, "canary": {"enabled": %t}, "prod": {"enabled": true}}}`,
			fixture.ServeCharts(t, healthChart(app, "1.0.0"), healthChart(app, "1.1.0")), app, app == "mailer")
	}
	repo.Commit(files)
	repo.Fanout("lock")
	repo.Commit()
	s.Root(t, "page-root", repo, ".")
	p := newPipeline(t, repo).through(s, "argocd")
	repo.Git("config", "receive.denyCurrentBranch", "ignore") // nothing reads its working tree
	p.awaitFirstDeploy("*")
	return p, repo
}

// startAsDeployed runs the container of the example's Deployment in an empty folder, with the test's addresses.
func startAsDeployed(t *testing.T, p *pipeline, repo *fixture.Repo, password string) *statusServer {
	example, err := os.ReadFile(fixture.Path("examples", "status", "deployment.yaml"))
	fixture.Must(t, err)
	api, secrets := stack.Shared(t).API(t), t.TempDir()
	private := fixture.NewRepo(t)
	private.RequireToken("token")
	privateURL, caFile := private.ServeTLS()
	fixture.Files{"git-credentials": strings.Replace(privateURL, "://", "://reader:token@", 1) + "\n"}.Write(t, secrets)
	text := strings.NewReplacer("=:8080", "=127.0.0.1:0", "https://git.example.com/config.git", repo.URL,
		"https://argocd.example.com", api.URL, "/etc/argocd-fanout", secrets).Replace(string(example))
	container := fixture.As[struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers []struct {
						Args []string
						Env  []struct{ Name, Value string }
					}
				}
			}
		}
	}](t, fixture.Objects(t, text)[0]).Spec.Template.Spec.Containers[0]
	cmd := p.live(append(container.Args, ownApps, "--every", "1s")...)
	cmd.Dir, cmd.Env = t.TempDir(), stack.IsolatedEnv(t, "GIT_SSL_CAINFO="+caFile)
	for _, variable := range container.Env {
		fromSecret := map[string]string{"ARGOCD_FANOUT_PASSWORD": password, "ARGOCD_AUTH_TOKEN": api.Token}[variable.Name]
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value+fromSecret)
	}
	listing := exec.Command("git", "ls-remote", privateURL)
	listing.Dir, listing.Env = cmd.Dir, cmd.Env
	fixture.Output(t, listing) // the example's credential helper works
	return startStatusServer(t, cmd)
}

// watchAlerts starts a Prometheus with the example's rules, and gives what waits until an alert is pending or firing.
func watchAlerts(t *testing.T, password string, targets ...string) func(selector string) {
	list, err := json.Marshal(targets)
	fixture.Must(t, err)
	address, _ := stack.StartPrometheus(t, fmt.Sprintf(`{global: {scrape_interval: 2s, evaluation_interval: 2s}, rule_files: [%q],
  scrape_configs: [{job_name: fanout, honor_labels: true, basic_auth: {username: prometheus, password: %q}, static_configs: [{targets: %s}]}]}`,
		fixture.Path("examples", "status", "alerts.yaml"), password, list))
	return func(selector string) {
		t.Helper()
		stack.Eventually(t, func() error {
			_, answer := get(t, address+"/api/v1/query?query="+url.QueryEscape("last_over_time(ALERTS{"+selector+"}[1h])"))
			return stack.Equal("there is an alert with "+selector, strings.Contains(answer, "alertname"), true)
		})
	}
}

func get(t testing.TB, address string) (status int, body string) {
	response, err := http.Get(address)
	fixture.Must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	fixture.Must(t, err)
	return response.StatusCode, string(text)
}

func TestStatusPageAlertsAndMessagesDuringARollout(t *testing.T) {
	t.Parallel()
	const password, markup, secret = "open-sesame", `Show <img src=x> as text, <!channel>`, "not-for-the-page"
	p, repo := pageFleet(t)
	server := startAsDeployed(t, p, repo, password)
	generator := fixture.StartGenerator(t, "AUTH_TOKEN=token", "ALLOWED_REPOS="+repo.URL)
	awaitAlert := watchAlerts(t, password, server.address, strings.TrimPrefix(generator.URL, "http://"))
	var posted sync.Map
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var news struct{ App, Event, Stage, Text string }
		_ = json.NewDecoder(r.Body).Decode(&news) // what is no JSON is missed below
		if _, isRepeated := posted.LoadOrStore(news.App+" "+news.Event+" "+news.Stage, true); isRepeated || strings.Contains(news.Text, "<") {
			t.Errorf("repeated, or with markup: %+v", news)
		}
	}))
	defer webhook.Close()
	p.env = append(p.env, "ARGOCD_FANOUT_NOTIFY="+webhook.URL)

	v := visitor{fixture.StartBrowser(t), t}
	v.SetScreen(1200, 900, "light")
	v.Open("http://anyone:" + password + "@" + server.address + "/")
	v.await(".controls", "13 healthy")
	v.await("#attention", "Nothing.")
	v.Eval("window.firstGrid = document.querySelector('.grid')")

	t.Log("three releases: one comes up to an approval, one fails, and one soaks")
	for app, subject := range map[string]string{"basket": markup, "billing": "Release billing", "mailer": "Release mailer"} {
		text, err := os.ReadFile(filepath.Join(p.dir, app, ".argocd.json"))
		fixture.Must(t, err)
		fixture.Files{".argocd.json": strings.Replace(string(text), "1.0.0", "1.1.0", 1), "values.yaml": "message: " + secret}.Under(app).Write(t, p.dir)
		p.git("commit", "--quiet", "--all", "--message="+subject, "--author=team-"+app+" <team@example.com>")
	}
	p.push()
	p.expect(0, "", "wait", "*", "dev")
	v.await("#ways", "Next: 1.1.0 to staging")
	awaitAlert(`alertname="RolloutNotRunning", app="basket"`)
	p.expect(notHealthyStatus, "billing (unhealthy)", "rollout", "basket", "billing")
	stack.Eventually(t, func() error {
		result := fixture.Exec(t, p.live("rollout", "*", "--once"))
		_, hasEntered := posted.Load("mailer entered canary")
		return stack.Equal("mailer is on the canary after "+result.Stdout, hasEntered, true)
	})
	p.expect(0, "", "wait", "mailer", "canary")
	v.await("#attention", "release failed billing 1.1.0 on staging", "needs approval basket 1.1.0 is ready for prod, by team-basket")
	v.await("#ways", "soaking", "m left", "mailer dev 1.1.0")
	stack.Eventually(t, func() error {
		return stack.Equal("the canary's cell", v.text("tbody tr:nth-child(3) td:nth-child(4)"), "✓ healthy 1.1.0")
	})
	v.require("window.firstGrid === document.querySelector('.grid')", "true")
	v.require("[...document.querySelectorAll('#attention a[href^=https]')].map((a) => a.href)",
		stack.Shared(t).API(t).URL+"/applications/argocd/billing-staging")
	v.look("phone", 375, 1500, "dark")
	v.look("dark", 1200, 1060, "dark")
	v.look("status", 1200, 1080, "light")
	for _, alert := range []string{`"ReleaseFailed", alertstate="firing", app="billing", stage="staging"`,
		`"ApprovalForgotten", app="basket"`, `"ApplicationUnhealthy", application="billing-staging"`} {
		awaitAlert("alertname=" + alert)
	}

	t.Log("the page's own command approves")
	command := strings.Fields(v.text(".command code"))
	p.expect(0, "every stage runs", append(command[1:], "--approver", "release-manager")...)
	stack.Shared(t).Prod.AwaitConfigMap(t, "default", "basket", map[string]string{"version": "1.1.0"})
	for _, news := range []string{"basket entered staging", "basket awaits-approval prod", "basket entered prod", "basket complete prod",
		"billing failed staging"} {
		if _, found := posted.Load(news); !found {
			t.Errorf("no message said %q", news)
		}
	}

	t.Log("by keyboard to an app's releases")
	v.Type("/", "b", "a", "s")
	v.require("location.hash + ' ' + document.querySelectorAll('tbody tr').length", "#q=bas 1")
	for range 20 {
		if v.Type("Tab"); v.Eval("document.activeElement.innerText") == "basket" {
			break
		}
	}
	v.Type("Enter")
	v.await("#releases", markup, "team-basket", "message", "approved by release-manager")
	v.require("document.images.length + ' ' + document.body.innerHTML.includes('"+secret+"')", "0 false")
	v.require("document.querySelector('#releases a').href", strings.TrimSuffix(repo.URL, ".git")+"/commit/"+p.git("log", "-1", "--format=%H", "--author=team-basket"))
	v.look("app-phone", 375, 1500, "light")
	v.look("app", 1200, 1060, "light")
	v.Type("Escape")
	v.await("h1", "What runs where")
	v.Eval("location.hash = 'state=degraded'")
	v.await("tbody", "billing ▼ degraded")
	v.require("document.querySelectorAll('tbody td a').length", "1")
	v.Eval("location.hash = ''")
	v.require("document.querySelector('[name=stage]').selectedOptions[0]?.text", "All stages")

	t.Log("git out of reach, and then the server")
	repo.SetDown(true)
	v.await(".alarm", "Cannot read git, last read")
	v.require("document.querySelectorAll('.added').length", "0")
	v.look("git-down", 1200, 1060, "light")
	awaitAlert(`alertname="StatusOutOfDate", source="git"`)
	fixture.Exec(t, exec.Command("curl", "--silent", "--noproxy", "*", "--oauth2-bearer", "token", generator.URL+"/api/v1/getparams.execute",
		"--data", fmt.Sprintf(`{"applicationSetName": "page", "input": {"parameters": {"repo": %q}}}`, repo.URL)))
	awaitAlert(fmt.Sprintf(`alertname="RepoFailing", repo=%q`, repo.URL))
	repo.SetDown(false)
	v.await(".controls", "12 healthy")
	server.stop()
	v.await(".alarm", "server does not answer")
	v.require("document.querySelectorAll('.added').length", "0")
	for _, request := range v.Requests {
		if !strings.Contains(request, server.address) && !strings.HasPrefix(request, "data:") {
			t.Errorf("the page asked for %s", request)
		}
	}

	t.Log("a saved page")
	file := filepath.Join(t.TempDir(), "status.html")
	fixture.Must(t, os.WriteFile(file, []byte(fixture.Output(t, p.live("status", ownApps, "-o", "html"))), 0o600))
	v.Open("file://" + file + "#q=billing")
	v.await("body", "Saved", "release failed billing")
	if len(v.Complaints) > 0 {
		t.Error(v.Complaints)
	}
}

func TestAlertsForAStuckRolloutAndForNoMetrics(t *testing.T) {
	t.Parallel()
	repo, dir := fixture.NewRepo(t), t.TempDir()
	repo.Commit(fixture.Files{".argocd-fleet.json": threeStages}, configMapApp("unseen", "one", enabledOnDev))
	p := newPipeline(t, repo)
	p.env = append(p.env, "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z")
	p.commit(configMapApp("unseen", "two", enabledOnDev))
	fixture.Files{"live.json": `{"items": [{"metadata": {"name": "other"}, "status": {"reconciledAt": "2020-01-01T00:31:00Z"}}]}`}.Write(t, dir)
	files := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer files.Close()
	awaitAlert := watchAlerts(t, "unused", files.Listener.Addr().String())
	awaitAlert(`alertname="StatusAbsent"`)
	fixture.Files{"metrics": fixture.Output(t, p.live("status", "--live", filepath.Join(dir, "live.json"), "-o", "prometheus"))}.Write(t, dir)
	awaitAlert(`alertname="RolloutStuck", app="unseen"`)
}
