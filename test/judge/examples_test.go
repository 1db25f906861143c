package judge

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// exampleRuns lists the arguments that print each example, with the names that it must give.
var exampleRuns = map[string][]string{
	"examples/selective":         {"web-dev", "web-staging"},
	"examples/release-candidate": {"events-prod", "events-staging"},
	"examples/canary":            {"checkout-prod-ap", "checkout-prod-eu", "checkout-prod-us", "checkout-staging"},
	"examples/manifests":         {"api-prod", "api-staging", "settings-prod", "settings-staging"},
	"examples/plain":             {"greeter-dev", "greeter-prod"},
	"examples/previews":          {"preview-0-storefront"},
	"examples/releases":          {"api-dev", "api-prod-eu", "api-prod-us"},
	"examples/platform": {
		"payments", "platform", "claim-dev-database", "claim-prod-database", "claim-prod-queue", "foundation-mgmt",
		"gateway-api-dev", "gateway-api-prod", "gateway-api-staging", "gateway-ledger-dev", "gateway-ledger-prod", "gateway-ledger-staging",
	},
	"examples/repos/platform --repo-map https://git.example.com/shop/web.git=examples/repos/web " +
		"--repo-map https://git.example.com/shop/cart.git=examples/repos/cart --offline": {"shop", "repo-cart-deploy-2a821c99", "repo-web-ee9872f5"},
	"examples/rollout": {
		"cart-dev", "cart-prod-ap", "cart-prod-eu", "cart-staging", "ledger-dev", "ledger-prod-ap", "ledger-prod-eu", "ledger-staging",
		"search-dev", "search-prod-ap", "search-prod-eu", "search-staging",
	},
	"examples/zones --zone public": {"shop-public-1", "catalog-public-1", "shop-public-1-environment", "cluster-public-1"},
	"examples/zones --zone restricted": {
		"records-restricted-1", "archive-restricted-1", "records-restricted-1-environment", "cluster-restricted-1",
	},
}

func examplesRepo(t *testing.T) *fixture.Repo {
	repo := fixture.NewRepo(t)
	repo.CopyFromProject("examples")
	repo.Commit()
	return repo
}

func TestExamplesRenderCleanly(t *testing.T) {
	repo := examplesRepo(t)
	// A lock names a commit, so none can be shipped for a repo that people copy from.
	for _, staged := range []string{"examples/releases", "examples/rollout"} {
		repo.Fanout("lock", "-C", staged)
		repo.Commit()
	}
	for run, want := range exampleRuns {
		t.Run(run, func(t *testing.T) {
			result := fixture.Exec(t, fixture.Fanout(t, repo.Dir, strings.Fields("render --strict "+run)...))
			if result.Status != 0 || result.Stderr != "" {
				t.Fatalf("exit status %d\n%s", result.Status, result.Stderr)
			}
			var names []string
			for _, object := range fixture.Objects(t, result.Stdout) {
				names = append(names, object.GetName())
				judgeObject(t, object)
			}
			if !slices.Equal(names, want) {
				t.Errorf("printed %q, want %q", names, want)
			}
			report := repo.Fanout(strings.Fields("validate --format json " + run)...)
			if findings := decodeFindings(t, report); len(findings) > 0 {
				t.Errorf("validate finds %+v", findings)
			}
		})
	}
}

func TestEveryExampleFileIsCoveredAndNamesItsSchema(t *testing.T) {
	schemas := map[string]string{".argocd.json": "schemas/argocd.schema.json", ".argocd-fleet.json": "schemas/argocd-fleet.schema.json"}
	schemaKey := regexp.MustCompile(`"\$schema": "(.*?)"`)
	covered := map[string]bool{}
	for run := range exampleRuns {
		covered[strings.Split(strings.Fields(run)[0], "/")[1]] = true
	}
	project := os.DirFS(fixture.Path())
	fixture.Must(t, fs.WalkDir(project, "examples", func(name string, _ fs.DirEntry, err error) error {
		schema, ours := schemas[path.Base(name)]
		if !ours {
			return err
		}
		if !covered[strings.Split(name, "/")[1]] {
			t.Errorf("no entry of exampleRuns covers %s", name)
		}
		text, err := fs.ReadFile(project, name)
		if match := schemaKey.FindSubmatch(text); match == nil || path.Join(path.Dir(name), string(match[1])) != schema {
			t.Errorf("$schema of %s does not lead to %s", name, schema)
		}
		return err
	}))
}

func TestExamplesThatPromiseItTemplateOffline(t *testing.T) {
	repo := examplesRepo(t)
	rows := regexp.MustCompile(`(?m)^\| \[([a-z-]+)\].*\| yes \|$`).FindAllStringSubmatch(repo.Read("examples/README.md"), -1)
	if len(rows) == 0 {
		t.Fatal("examples/README.md promises none")
	}
	for run := range exampleRuns {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[1] == strings.Split(strings.Fields(run)[0], "/")[1] }) {
			if out := repo.Fanout(strings.Fields("template --offline " + run)...); !strings.Contains(out, "\nkind: ") {
				t.Errorf("template %s gives no object:\n%s", run, out)
			}
		}
	}
}
