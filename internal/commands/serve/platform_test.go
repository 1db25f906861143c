package serve

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
)

// fleetListing is a fleet file whose one team has these entries, with more keys at its start.
func fleetListing(more string, entries ...string) files {
	return files{"platform/.argocd-fleet.json": `{` + more + `"teams": {"shop": {"repos": [` + strings.Join(entries, ",") + `],
  "defaults": {"project": "shop"}, "allow": {"projects": ["shop"], "names": ["web-*"], "repos": ["https://charts.example.com"]}}}}`}
}

func TestAListedRepoFollowsBothCommits(t *testing.T) {
	t.Parallel()
	team, other := newHost(t, httptest.NewServer, webApp("")), newHost(t, httptest.NewServer, webApp(""))
	team.Git("branch", "release")
	team.Commit(files{webFile: "{"})
	entry := fmt.Sprintf(`{"url": %q, "revision": "release", "dir": "apps"}`, team.url)
	fleet, s := newHost(t, httptest.NewServer, fleetListing("", entry)), startService(t, nil)
	given := inputs{"repo": team.url, "fleet-repo": fleet.url}
	s.call(given).want(t, http.StatusOK, `"project":"shop"`, `"valuesRevision":"release"`)

	fleet.Commit(fleetListing(`"overrides": [{"match": "", "teams": ["shop"], "labels": {"from": "fleet"}}],`, entry))
	s.call(given).want(t, http.StatusOK, `"from":"fleet"`)
	s.call(inputs{"repo": team.url, "fleet-repo": fleet.url, "revision": "main"}).want(t, http.StatusUnprocessableEntity, "[syntax]")
	s.call(inputs{"repo": team.url, "fleet-repo": fleet.url, "dir": "other"}).want(t, http.StatusForbidden, "does not list")
	s.call(inputs{"repo": other.url, "fleet-repo": fleet.url}).want(t, http.StatusForbidden, "does not list "+other.url)

	team.Git("switch", "--quiet", "release")
	team.addSubmodule(t, "apps/other", other.url, other.Git("rev-parse", "HEAD"))
	s.call(given).want(t, http.StatusForbidden, "the submodule apps/other", "does not allow")
	if asked := other.contacts.Load(); asked > 0 {
		t.Errorf("a repo that is neither listed nor allowed was asked %d times", asked)
	}

	fleet.Commit(files{"platform/.argocd-fleet.json": "{"})
	s.call(given).want(t, http.StatusUnprocessableEntity, fleet.url+"//platform/.argocd-fleet.json:1:2")
	fleet.intercept(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusBadGateway); return true })
	s.call(given).want(t, http.StatusBadGateway, "the fleet's repo "+fleet.url)
	s.call(inputs{"repo": team.url, "fleet-repo": fleet.url + "/not/allowed"}).want(t, http.StatusForbidden, "ALLOWED_REPOS")
}

func TestAFleetCommitIsReadOnceForAllRepos(t *testing.T) {
	t.Parallel()
	team := newHost(t, httptest.NewServer, nil)
	var entries []string
	for i := range 8 {
		team.Write(files{fmt.Sprintf("web-%d/.argocd.json", i): webApp("")[webFile]})
		entries = append(entries, fmt.Sprintf(`{"url": %q, "dir": "web-%d"}`, team.url, i))
	}
	team.Commit(nil)
	fleet, s := newHost(t, httptest.NewServer, fleetListing("", entries...)), startService(t, env{"CACHE_MEMORY_MIB": "0"})
	answers := make([]answer, len(entries))
	var callers sync.WaitGroup
	for i := range answers {
		callers.Go(func() {
			answers[i] = s.call(inputs{"repo": team.url, "fleet-repo": fleet.url, "dir": fmt.Sprint("web-", i)})
		})
	}
	callers.Wait()
	for i, got := range answers {
		got.want(t, http.StatusOK, fmt.Sprintf(`"web-%d-prod"`, i))
	}
	if fetches, reads := fleet.fetches.Load(), strings.Count(s.logged(), "read the fleet"); fetches != 1 || reads != 1 {
		t.Errorf("the fleet was fetched %d times and read %d times", fetches, reads)
	}
}

func TestTheFleetsRepoGetsTheTokenOnlyIfItsHostIsListed(t *testing.T) {
	team := newHost(t, httptest.NewTLSServer, webApp(""))
	fleet := newHost(t, httptest.NewTLSServer, fleetListing("", fmt.Sprintf("%q", team.url)))
	fleet.demandToken(patToken)
	given := inputs{"repo": team.url, "fleet-repo": fleet.url}
	startService(t, env{"PAT_TOKEN": patToken, "PAT_HOSTS": team.address}).call(given).want(t, http.StatusBadGateway, "PAT_TOKEN was not sent")
	startService(t, env{"PAT_TOKEN": patToken, "PAT_HOSTS": fleet.address}).call(given).want(t, http.StatusOK, "web-prod")
}

func TestAFreezeReachesABrokenRepoAndRemovesNothing(t *testing.T) {
	t.Parallel()
	const apiFile, frozen = "apps/web-api/.argocd.json", `"value":"Sale"`
	team, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	entry := fmt.Sprintf("%q", team.url)
	fleet := newHost(t, httptest.NewServer, fleetListing("", entry))
	given := inputs{"repo": team.url, "fleet-repo": fleet.url}
	team.Commit(files{apiFile: webApp(`"destination": {"namespace": "api"},`)[webFile]})
	team.Commit(files{webFile: "{"})
	team.Commit(webApp(`"pasued": true,`))
	s.call(given).want(t, http.StatusUnprocessableEntity, "[unknown-key]")

	freezing := fleetListing(`"freezes": [{"match": "", "reason": "Sale"}],`, entry)
	fleet.Commit(freezing)
	if got := s.call(given).want(t, http.StatusOK, "web-prod", "web-api-prod"); strings.Count(got.body, frozen) != 2 {
		t.Errorf("both must be frozen: %s", got.body)
	}

	// The commit before the one that this fleet refuses lacks an Application that runs.
	for name, text := range freezing {
		fleet.Commit(files{name: strings.Replace(text, `"names"`, `"namespaces": ["!api"], "names"`, 1)})
	}
	s.call(given).want(t, http.StatusUnprocessableEntity, "a freeze cannot reach this repo: the fleet refuses")

	// The branch was merged into an older one, which then became the branch.
	fleet.Commit(freezing)
	team.Git("switch", "--quiet", "--create", "side", "main~3")
	team.Commit(files{"README.md": ""})
	team.Git("merge", "--quiet", "--no-edit", "main")
	team.Git("branch", "--force", "main")
	s.call(given).want(t, http.StatusUnprocessableEntity, "only one side of a merge has web-api-prod")
}

func TestARepoWithOnlyMasterIsFollowedThere(t *testing.T) {
	t.Parallel()
	team, s := newHost(t, httptest.NewServer, webApp("")), startService(t, nil)
	fleet := newHost(t, httptest.NewServer, fleetListing("", fmt.Sprintf("%q", team.url)))
	team.Git("branch", "--move", "master")
	fleet.Git("branch", "--move", "master")
	for _, branch := range []string{"master", "main"} {
		s.call(inputs{"repo": team.url}).want(t, http.StatusOK, `"targetRevision":"`+branch+`"`)
		s.call(inputs{"repo": team.url, "fleet-repo": fleet.url}).want(t, http.StatusOK, `"targetRevision":"`+branch+`"`)
		team.Git("branch", "--force", "main")
	}
}
