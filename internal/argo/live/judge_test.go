package live

import (
	"errors"
	"strings"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/argo"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

const (
	current   = "1111111111111111111111111111111111111111"
	unrelated = "2222222222222222222222222222222222222222"
	earlier   = "3333333333333333333333333333333333333333"
	foreign   = "4444444444444444444444444444444444444444"
)

var fill = strings.NewReplacer(
	"$SOURCES", `[{"repoURL": "https://charts.example.com", "chart": "api", "targetRevision": "1.5.0"},
		{"repoURL": "https://git.example.com/config.git", "ref": "values", "targetRevision": "main"}]`,
	"$OLD_SOURCES", `[{"repoURL": "https://charts.example.com", "chart": "api", "targetRevision": "1.4.0"},
		{"repoURL": "https://git.example.com/config.git", "ref": "values", "targetRevision": "main"}]`,
	"$CURRENT", `"`+current+`"`, "$UNRELATED", `"`+unrelated+`"`, "$EARLIER", `"`+earlier+`"`, "$FOREIGN", `"`+foreign+`"`,
).Replace

const wantedJSON = `{"metadata": {"name": "api-dev", "labels": {"argocd-fanout/cluster": "dev"}},
	"spec": {"project": "default", "destination": {"name": "dev"}, "sources": $SOURCES, "syncPolicy": {"automated": {}}}}`

const healthyStatus = `{"status": {
	"sync": {"status": "Synced", "revisions": ["1.5.0", $CURRENT],
		"comparedTo": {"destination": {"name": "dev"}, "source": {"repoURL": ""}, "sources": $SOURCES}},
	"health": {"status": "Healthy", "lastTransitionTime": "2026-01-01T09:00:00Z"},
	"reconciledAt": "2026-01-01T10:00:05Z",
	"operationState": {"phase": "Succeeded", "finishedAt": "2026-01-01T10:00:00Z",
		"syncResult": {"source": {"repoURL": ""}, "sources": $SOURCES, "revisions": ["1.5.0", $CURRENT]}}}}`

func merged(t *testing.T, patches ...string) *jsondoc.Node {
	t.Helper()
	var whole *jsondoc.Node
	for _, patch := range patches {
		n, err := jsondoc.FromJSON([]byte(fill(patch)))
		if err != nil {
			t.Fatalf("%v in %s", err, patch)
		}
		whole = jsondoc.MergePatch(whole, n)
	}
	return whole
}

func wanting(n *jsondoc.Node) Wanted {
	return Wanted{Application: (*argo.Application)(n), Differs: func(_ *argo.Source, commit string) (string, error) {
		switch commit {
		case earlier:
			return "values.yaml", nil
		case foreign:
			return "", errors.New("no such commit here")
		}
		return "", nil
	}}
}

func judged(t *testing.T, wanted, actual *jsondoc.Node) Assessment {
	t.Helper()
	app, err := ParseApplication([]byte(actual.JSON()))
	if err != nil {
		t.Fatal(err)
	}
	return Judge(wanting(wanted), app)
}

func TestJudge(t *testing.T) {
	inStatus := func(members string) string { return `{"status": {` + members + `}}` }
	for _, c := range []struct {
		name, patch string
		state       State
		reason      string
	}{
		{"as wanted", `{}`, Healthy, ""},
		{"an unrelated commit", inStatus(`"sync": {"revisions": ["1.5.0", $UNRELATED]}`), Healthy, ""},
		{"zero values that Argo CD added", `{"spec": {"project": "", "info": [],
			"syncPolicy": {"automated": {"prune": false, "enabled": true}}}}`, Healthy, ""},
		{"a server that Argo CD filled in", inStatus(`"sync": {"comparedTo": {"destination": {"server": "https://dev"}}}`), Healthy, ""},
		{"a warning", inStatus(`"conditions": [{"type": "OrphanedResourceWarning"}]`), Healthy, ""},
		{"the failed sync of a release that was taken back",
			inStatus(`"operationState": {"phase": "Failed", "syncResult": {"sources": $OLD_SOURCES}}`), Healthy, ""},
		{"a failed dry run", inStatus(`"operationState": {"phase": "Failed", "operation": {"sync": {"dryRun": true}}}`), Healthy, ""},

		{"the old spec", `{"spec": {"sources": $OLD_SOURCES}}`, Pending, "revision 1.4.0, not 1.5.0"},
		{"the old spec, whose hook hangs", `{"spec": {"sources": $OLD_SOURCES},
			"status": {"operationState": {"phase": "Running", "message": "waiting for completion of hook"}}}`, Pending, "terminate-op api-dev"},
		{"still paused", `{"spec": {"syncPolicy": null}}`, Pending, "syncPolicy"},
		{"switched off by hand", `{"spec": {"syncPolicy": {"automated": {"enabled": false}}}}`, Pending, "syncPolicy"},
		{"another cluster's", `{"metadata": {"labels": {"argocd-fanout/cluster": "edge"}}}`, Pending, "edge"},
		{"being deleted", `{"metadata": {"deletionTimestamp": "2026-01-01T10:00:00Z"}}`, Pending, "deleted"},
		{"never compared", `{"status": null}`, Pending, "not compared"},
		{"the old release's Healthy", inStatus(`"sync": {"comparedTo": {"sources": $OLD_SOURCES}}`), Pending, "not compared"},
		{"the old release's error", inStatus(`"sync": {"comparedTo": {"sources": $OLD_SOURCES}},
			"conditions": [{"type": "ComparisonError"}]`), Pending, "not compared"},
		{"the old chart version", inStatus(`"sync": {"revisions": ["1.4.0", $CURRENT]}`), Pending, "1.4.0, not 1.5.0"},
		{"values not read", inStatus(`"sync": {"revisions": ["1.5.0", $EARLIER]}`), Pending, "3333333, where values.yaml differs"},
		{"the old values' Degraded", inStatus(`"sync": {"revisions": ["1.5.0", $EARLIER]}, "health": {"status": "Degraded"}`), Pending, ""},

		{"a commit that is not known", inStatus(`"sync": {"revisions": ["1.5.0", $FOREIGN]}`), Unknown, "no such commit"},
		{"a branch for a commit", inStatus(`"sync": {"revisions": ["1.5.0", "main"]}`), Unknown, "which revision"},
		{"too few revisions", inStatus(`"sync": {"revisions": ["1.5.0"]}`), Unknown, "which revision"},
		{"sync unknown", inStatus(`"sync": {"status": "Unknown"}`), Unknown, ""},
		{"no health", inStatus(`"health": null`), Unknown, ""},

		{"waits for a sync", inStatus(`"sync": {"status": "OutOfSync"},
			"resources": [{"kind": "Service", "name": "old", "status": "OutOfSync", "requiresPruning": true}]`), OutOfSync, "Service old needs pruning"},
		{"Degraded before the fix is synced", inStatus(`"sync": {"status": "OutOfSync"}, "health": {"status": "Degraded"},
			"operationState": {"syncResult": {"sources": $OLD_SOURCES}}`), OutOfSync, ""},
		{"synced from local files", inStatus(`"operationState": {"operation": {"sync": {"manifests": ["{}"]}}}`), OutOfSync, "local"},
		{"partly missing", inStatus(`"resources": [{"kind": "Service", "name": "api", "health": {"status": "Missing"}}]`), OutOfSync, "Service api"},

		{"a sync is asked for", `{"operation": {"sync": {}}}`, Progressing, ""},
		{"a sync runs", inStatus(`"operationState": {"phase": "Running", "message": "waiting for hook"}`), Progressing, "waiting for hook"},
		{"not looked since the sync", inStatus(`"reconciledAt": "2026-01-01T09:59:59Z"`), Progressing, ""},
		{"suspended", inStatus(`"health": {"status": "Suspended"}`), Progressing, "Suspended"},

		{"degraded", inStatus(`"health": {"status": "Degraded"}, "resources": [{"kind": "Deployment", "name": "api",
			"status": "Synced", "health": {"status": "Degraded", "message": "too slow"}}]`), Degraded, "Deployment api is Degraded: too slow"},
		{"degraded, with drift after the sync", inStatus(`"sync": {"status": "OutOfSync"}, "health": {"status": "Degraded"}`), Degraded, ""},

		{"a failed sync that reads Healthy", inStatus(`"operationState": {"phase": "Failed", "message": "hook failed"}`), Failed, "hook failed"},
		{"a failed sync, and then an unrelated commit",
			inStatus(`"sync": {"revisions": ["1.5.0", $UNRELATED]}, "operationState": {"phase": "Error"}`), Failed, ""},
		{"a failed sync with no result", inStatus(`"operationState": {"phase": "Error", "syncResult": null}`), Failed, ""},
		{"a failed comparison", inStatus(`"sync": {"status": "Unknown", "revisions": null},
			"conditions": [{"type": "ComparisonError", "message": "no such chart"}]`), Failed, "no such chart"},
		{"an invalid spec", inStatus(`"sync": null, "conditions": [{"type": "InvalidSpecError", "message": "no project"}]`), Failed, "no project"},
		{"any other error", inStatus(`"conditions": [{"type": "SyncError", "message": "would wipe out"}]`), Failed, "wipe out"},
	} {
		t.Run(c.name, func(t *testing.T) {
			v := judged(t, merged(t, wantedJSON), merged(t, wantedJSON, healthyStatus, c.patch))
			if v.State != c.state || !strings.Contains(v.Reason, c.reason) || (v.Reason == "") != (c.state == Healthy) {
				t.Errorf("got %s (%s), want %s (%s)", v.State, v.Reason, c.state, c.reason)
			}
		})
	}
	if v := Judge(wanting(merged(t, wantedJSON)), nil); v.State != Missing || !v.AwaitsParent {
		t.Errorf("no Application is %+v", v)
	}
}

func TestRevisionOfEachKindOfSource(t *testing.T) {
	for _, c := range []struct {
		source, read string
		state        State
	}{
		{`"chart": "api", "targetRevision": "1.5.*"`, "1.5.3", Healthy},
		{`"chart": "api", "targetRevision": "1.5.*"`, "1.4.9", Pending},
		{`"chart": "api", "targetRevision": "1.5.0+b"`, "1.5.0_b", Healthy},
		{`"repoURL": "oci://registry/api", "targetRevision": "1.5.0"`, "sha256:aa", Healthy},
		{`"repoURL": "oci://registry/api", "targetRevision": "sha256:bb"`, "sha256:aa", Pending},
		{`"path": "api", "targetRevision": "3333333"`, earlier, Healthy},
		{`"path": "api", "targetRevision": $EARLIER`, current, Pending},
		{`"path": "api"`, earlier, Pending},
	} {
		wanted := merged(t, `{"spec": {"source": {`+c.source+`}}}`)
		actual := merged(t, wanted.JSON(), `{"status": {"health": {"status": "Healthy"},
			"sync": {"status": "Synced", "revision": "`+c.read+`", "comparedTo": {"source": {`+c.source+`}}}}}`)
		if v := judged(t, wanted, actual); v.State != c.state {
			t.Errorf("%s at %s is %s (%s), want %s", c.source, c.read, v.State, v.Reason, c.state)
		}
	}
}

func TestZeroValuesCountInAChartsValues(t *testing.T) {
	spec := func(values string) *argo.Spec {
		n, err := jsondoc.FromJSON([]byte(`{"source": {"helm": {"valuesObject": ` + values + `}}}`))
		if err != nil {
			t.Fatal(err)
		}
		return (*argo.Spec)(n)
	}
	for _, values := range []string{`{"on": false}`, `{"replicas": 0}`, `{"a": null}`, `{"a": {}}`, `{"a": ""}`} {
		if specDifference(spec(values), spec(`{}`)) == "" || specDifference(spec(`{}`), spec(values)) == "" {
			t.Errorf("%s passes for no values", values)
		}
	}
	if reason := specDifference(spec(`{"password": "new"}`), spec(`{"password": "old"}`)); !strings.HasSuffix(reason, "valuesObject.password") {
		t.Errorf("the reason is %q", reason)
	}
	if reason := specDifference(spec(`{"a": 1.0}`), spec(`{"a": 1}`)); reason != "" {
		t.Error(reason)
	}
}
