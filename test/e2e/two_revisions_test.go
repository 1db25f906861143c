//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

func TestChartAtATagWithValuesOnAnotherBranch(t *testing.T) {
	t.Parallel()
	s, repo := stack.Shared(t), fixture.NewRepo(t)
	appWith := func(chartRevision, valuesRevision string) fixture.Files {
		return fixture.Files{"apps/pinned/.argocd.json": fmt.Sprintf(`{
  "source": {"path": "chart", "targetRevision": "v2.1.0"},
  "destination": {"namespace": "default"},
  "syncPolicy": {"automated": {"prune": true}},
  "clusters": {"prod": {"enabled": true}, "staging": {"enabled": true, "chartRevision": %q, "valuesRevision": %q}}
}`, chartRevision, valuesRevision)}
	}
	values := func(message string) fixture.Files {
		return fixture.Files{"apps/pinned/values.yaml": "message: " + message}
	}
	// await returns the ConfigMap's UID, which tells an object that was kept from one made again.
	await := func(cluster *stack.Cluster, version, message string) string {
		t.Helper()
		data := map[string]string{"version": version, "message": message, "release": "pinned-" + cluster.Name}
		return string(cluster.AwaitConfigMap(t, "default", "pinned", data).GetUID())
	}
	for _, version := range []string{"2.1.0", "2.2.0-rc1", "2.3.0-dev"} {
		repo.Commit(fixture.Chart("pinned", version).Under("chart"), values("from main"))
		repo.Git("tag", "v"+version)
	}
	repo.CommitOn("develop", values("from develop"))
	repo.Commit(appWith("v2.2.0-rc1", "develop"))
	s.Root(t, "pinned-root", repo, "apps")

	prod, staging := await(s.Prod, "2.1.0", "from main"), await(s.Staging, "2.2.0-rc1", "from develop")
	s.AwaitSynced(t, "pinned-root", "pinned-staging")
	if source := s.App(t, "pinned-staging").Spec.Source; source.Plugin == nil || source.TargetRevision != "develop" {
		t.Fatalf("staging does not follow develop through the plugin: %v", source)
	}
	local := fixture.Objects(t, repo.Fanout("template", "--cluster", "staging"))[0]
	if got := fixture.Field(local, "data", "version") + " " + fixture.Field(local, "data", "message"); got != "2.2.0-rc1 from develop" {
		t.Errorf("template shows %q for staging", got)
	}

	s.Deliver(t, "pinned-staging", repo.CommitOn("develop", values("pushed")))
	await(s.Staging, "2.2.0-rc1", "pushed")

	for _, shape := range []struct{ chartRevision, valuesRevision, version, message string }{
		{"v2.2.0-rc1", "main", "2.2.0-rc1", "from main"}, // values inline
		{"develop", "develop", "2.3.0-dev", "pushed"},    // one revision
		{"v2.1.0", "develop", "2.1.0", "pushed"},         // the plugin again
	} {
		s.Deliver(t, "pinned-root", repo.Commit(appWith(shape.chartRevision, shape.valuesRevision)))
		if await(s.Staging, shape.version, shape.message) != staging {
			t.Errorf("the switch to %+v made the workload again", shape)
		}
		s.AwaitSynced(t, "pinned-root", "pinned-staging")
	}

	s.Deliver(t, "pinned-root", repo.Commit(appWith("v9.9.9", "develop")))
	s.AwaitError(t, "pinned-staging", "v9.9.9", "no such revision")
	if await(s.Staging, "2.1.0", "pushed") != staging || await(s.Prod, "2.1.0", "from main") != prod {
		t.Error("a workload was made again")
	}
}
