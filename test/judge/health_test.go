package judge

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/util/lua"
	"github.com/argoproj/gitops-engine/pkg/health"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// Argo CD's own interpreter runs the script, with no more libraries than it has by default.
func TestTheHealthCheckLetsNoChildHoldItsRootForEver(t *testing.T) {
	patch, err := os.ReadFile(fixture.Path("examples", "install", "application-health.yaml"))
	fixture.Must(t, err)
	script := fixture.Field(fixture.Objects(t, string(patch))[0], "data",
		"resource.customizations.health.argoproj.io_Application")
	ago := func(d time.Duration) string { return time.Now().Add(-d).UTC().Format(time.RFC3339) }
	const source, before = `{path: a, directory: {recurse: true, jsonnet: {}}}`, `{path: b}`
	sync := func(status, source string) string {
		return fmt.Sprintf(`sync: {status: %s, revision: c2, comparedTo: {source: %s}}`, status, source)
	}
	operation := func(phase, revision string, since time.Duration) string {
		return fmt.Sprintf(`, operationState: {phase: %s, startedAt: %q, syncResult: {revision: %s, source: %s}}`,
			phase, ago(since), revision, source)
	}
	is := func(status string) string { return ", health: {status: " + status + "}" }
	synced, behind, done := sync("Synced", source), sync("OutOfSync", source), operation("Succeeded", "c2", time.Minute)
	const automated = "{automated: {}}"
	for name, c := range map[string]struct {
		policy, status string
		want           health.HealthStatusCode
	}{
		"new":                     {automated, "", "Progressing"},
		"healthy":                 {automated, synced + done + is("Healthy"), "Healthy"},
		"suspended":               {automated, synced + done + is("Suspended"), "Healthy"},
		"starting":                {automated, synced + done + is("Progressing"), "Progressing"},
		"never starting":          {automated, synced + operation("Succeeded", "c2", 20*time.Minute) + is("Progressing"), "Degraded"},
		"degraded":                {automated, synced + done + is("Degraded"), "Degraded"},
		"the release before":      {automated, sync("Synced", before) + done + is("Healthy"), "Progressing"},
		"not synced yet":          {automated, behind + done + is("Healthy"), "Progressing"},
		"a failed sync":           {automated, behind + operation("Failed", "c2", time.Minute) + is("Healthy"), "Degraded"},
		"a failed hook":           {automated, synced + operation("Failed", "c2", time.Minute) + is("Healthy"), "Degraded"},
		"back from a failed sync": {automated, synced + operation("Failed", "c1", time.Minute) + is("Healthy"), "Healthy"},
		"not rendered":            {automated, sync("Unknown", source) + is("Healthy") + ", conditions: [{type: ComparisonError, message: m}]", "Degraded"},
		"paused before it ran":    {"{}", behind + is("Missing"), "Healthy"},
		"frozen while degraded":   {"{}", synced + done + is("Degraded"), "Healthy"},
	} {
		child := fixture.Objects(t, fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: child, creationTimestamp: %q}
spec: {source: {path: a, directory: {recurse: true}}, syncPolicy: %s}
status: {%s}`, ago(time.Hour), c.policy, c.status))[0]
		if got, err := (lua.VM{}).ExecuteHealthLua(child, script); err != nil || got.Status != c.want {
			t.Errorf("%s: got %+v, %v; want %s", name, got, err, c.want)
		}
	}
}
