//go:build e2e

package e2e

import (
	"context"
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// diffPageProbe uses the page as a reader would, and leaves what it saw in the document's title.
const diffPageProbe = `<script>
const seen = {};
const shown = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
const look = (name, selector) => (seen[name] = shown(selector).map((e) => e.innerText.replace(/\s+/g, " ").trim()));
look("grid", "tr");
look("inserted", ".ins");
look("warnings", ".grave");
look("loaded", "img, [src], link, a:not([href^='#'])");
document.querySelector("tr[data-app=web] a").click();
look("linked", "section:target h3");
shown(".resource[open] summary")[0].click();
look("inserted, folded", ".ins");
document.getElementById("unfold").click();
look("unfolded", ".resource[open] summary, p.resource");
document.getElementById("show-quiet").click();
look("changed apps", "tbody th");
const filter = document.getElementById("filter");
filter.value = "OLD";
filter.dispatchEvent(new Event("input"));
look("filtered", "tbody th, h3");
seen.overflow = document.documentElement.scrollWidth > innerWidth ? ["the page scrolls sideways"] : [];
document.title = JSON.stringify(seen);
</script>`

func TestDiffPageInChromium(t *testing.T) {
	t.Parallel()
	const onBoth = `"clusters": {"dev": {"enabled": true}, "prod": {"enabled": true}}`
	const markup = `</pre><img/src=x>` + "<script>document.body.remove()</script>"
	repo := fixture.NewRepo(t)
	repo.Commit(configMapApp("web", "one", onBoth), configMapApp("quiet", "one", onBoth), configMapApp("old", "one", enabledOnDev+`, "onRemove": "delete"`))
	repo.Git("rm", "-r", "apps/old")
	repo.Commit(configMapApp("web", markup, onBoth))

	want := map[string][]string{
		"grid":             {"App dev prod", "old - removed, deletes", "quiet main main", "web ~ changed ~ changed"},
		"inserted":         {"+ message: " + markup},
		"warnings":         {"Its workloads are DELETED (onRemove: delete)"},
		"loaded":           {},
		"linked":           {"changed web dev prod"},
		"inserted, folded": {},
		"unfolded":         {"ConfigMap default/old deleted", "ConfigMap default/web changed"},
		"changed apps":     {"old", "web"},
		"filtered":         {"old", "removed old main dev"},
		"overflow":         {},
	}
	document := diffOpenInChromium(t, repo.Fanout("diff", "--base", "HEAD~", "--workloads", "-o", "html")+diffPageProbe)
	title := regexp.MustCompile(`<title>(.*)</title>`).FindStringSubmatch(document)
	var got map[string][]string
	if title == nil || json.Unmarshal([]byte(html.UnescapeString(title[1])), &got) != nil {
		t.Fatalf("the probe did not finish:\n%s", document)
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

// diffOpenInChromium returns the document as a narrow window has it after its scripts have run.
func diffOpenInChromium(t *testing.T, page string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" && r.URL.Path != "/favicon.ico" {
			t.Errorf("the page asks for %s", r.URL)
		}
		_, _ = io.WriteString(w, page)
	}))
	defer server.Close()
	args := append(fixture.ChromiumFlags(t.TempDir()), "--window-size=500,900", "--dump-dom")
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	return fixture.Output(t, exec.CommandContext(ctx, "chromium", append(args, server.URL)...))
}
