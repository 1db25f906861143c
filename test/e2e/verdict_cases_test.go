//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
	"github.com/argocd-fanout/argocd-fanout/test/internal/stack"
)

// situation is one app, whose chart lies in its folder, and what befalls its second release.
type situation struct {
	name string
	// members are added to the app file, first to its first release, and second is what the next commit changes.
	members       string
	first, second fixture.Files
	// cluster is where it enters, if that is not dev.
	cluster string
	// shows is what Argo CD's status has once the second release has met its fate.
	shows func(*v1alpha1.Application) bool
	// then does what comes after that. third is one more commit, after which the status has to meet showsLast.
	then      func(app string)
	third     fixture.Files
	showsLast func(*v1alpha1.Application) bool
	// patient and strict are what a rollout makes of it, as "outcome: part of the reason": first with a long
	// grace, and then with a short grace and deadline. strict is "" where the first run has ended the matter.
	patient, strict string
}

func (c situation) app() string { return "v-" + c.name }

func phase(name string) func(*v1alpha1.Application) bool {
	return func(app *v1alpha1.Application) bool {
		state := app.Status.OperationState
		return state != nil && string(state.Phase) == name && (app.Operation == nil) == (name != "Running") &&
			(name != "Running" || strings.Contains(state.Message, "hook")) &&
			// Any commit makes Argo CD try a failed sync again.
			(name != "Failed" || app.Status.Sync.Status == "Synced" || state.Operation.Sync.Revision == app.Status.Sync.Revision)
	}
}

func syncedAnd(health string) func(*v1alpha1.Application) bool {
	return func(app *v1alpha1.Application) bool {
		return app.Status.Sync.Status == "Synced" && string(app.Status.Health.Status) == health && app.Operation == nil
	}
}

func saying(text string) func(*v1alpha1.Application) bool {
	return func(app *v1alpha1.Application) bool {
		return app.Operation == nil && strings.Contains(stack.Describe(app), text)
	}
}

// probe is a ConfigMap with the health that the values give it, if any.
const probe = `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Chart.Name }}},
  data: {message: {{ .Values.message }}{{ with .Values.health }}, health: {{ . }}{{ end }}}}`

func hookThatIs(health string) fixture.Files {
	return fixture.Files{"templates/hook.yaml": `{apiVersion: v1, kind: ConfigMap, data: {health: ` + health + `},
  metadata: {name: {{ .Chart.Name }}-test, annotations: {argocd.argoproj.io/hook: PostSync}}}`}
}

func withValues(text string, more ...fixture.Files) fixture.Files {
	files := fixture.Files{"values.yaml": text}
	for _, other := range more {
		for name, content := range other {
			files[name] = content
		}
	}
	return files
}

func situations(t *testing.T, s *stack.Stack, repo, charts *fixture.Repo, cutOff func()) []situation {
	const two = "message: two"
	refused := fixture.Files{"templates/bad.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}`}
	patch := func(app, text string) { s.InCluster.Patch(t, "applications", stack.Namespace, app, text) }
	return []situation{
		{name: "good", second: withValues(two), shows: syncedAnd("Healthy"), patient: "stepped"},
		{name: "degraded", second: withValues(two + "\nhealth: Degraded"), shows: syncedAnd("Degraded"),
			patient: "not-yet: it fails if that lasts 1h", strict: "rolled-back: was degraded"},
		{name: "degraded-before", first: withValues("message: one\nhealth: Degraded"), second: withValues(two + "\nhealth: Degraded"),
			shows: syncedAnd("Degraded"), patient: "not-yet: since before this release", strict: "not-yet: since before this release"},
		{name: "refused", second: withValues(two, refused), shows: phase("Failed"), showsLast: phase("Failed"),
			patient: "rolled-back: sync of v-refused-dev failed"},
		{name: "unrenderable", second: fixture.Files{"templates/bad.yaml": `{{ fail "no" }}`}, shows: saying("ComparisonError"),
			patient: "rolled-back: does not render"},
		{name: "failed-test", first: hookThatIs("Healthy"), second: withValues(two, hookThatIs("Degraded")), shows: phase("Failed"),
			third: withValues(two + " # a comment"), showsLast: syncedAnd("Healthy"), patient: "rolled-back: sync of v-failed-test-dev failed"},
		{name: "only-a-hook", first: hookThatIs("Healthy"), second: hookThatIs("Degraded"), shows: syncedAnd("Healthy"),
			patient: "not-yet: needs a sync by hand", strict: "not-yet: ConfigMap v-only-a-hook-test has never run"},
		{name: "no-new-object", first: hookThatIs("Healthy"), second: withValues("message: one\nunused: 1"), shows: syncedAnd("Healthy"),
			patient: "stepped"},
		{name: "hung-hook", second: withValues(two, hookThatIs("Progressing")), shows: phase("Running"),
			patient: "not-yet: argocd app terminate-op v-hung-hook-dev", strict: "rolled-back: the rollback cannot land"},
		{name: "never-starts", second: fixture.Files{"templates/set.yaml": `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: v-never-starts},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, image: a}]}}}}`},
			shows: syncedAnd("Progressing"), patient: "not-yet: progressing", strict: "rolled-back: deadline"},
		{name: "overridden", members: `"images": {"a": {"tag": "two", "helmTag": "message"}},`,
			second: fixture.Files{".argocd-source-v-overridden-dev.yaml": "helm: {parameters: [{name: message, value: one}]}"},
			shows:  syncedAnd("Healthy"), patient: "not-yet: .argocd-source-v-overridden-dev.yaml overrides"},
		{name: "unpruned", members: `"syncPolicy": {"automated": {}},`,
			first:  fixture.Files{"templates/old.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: v-unpruned-old}}`},
			second: fixture.Files{"templates/old.yaml": ""}, shows: saying("v-unpruned-old is OutOfSync"),
			patient: "not-yet: argocd app sync v-unpruned-dev --prune"},
		{name: "script-error", second: withValues(two + "\nhealth: error"), shows: saying("ComparisonError"),
			patient: "not-yet: failed to get resource health", strict: "not-yet: failed to get resource health"},
		{name: "repo-down", members: fmt.Sprintf(`"source": {"repoURL": %q, "path": ".", "targetRevision": "main"},`, charts.URL),
			second: withValues(two), shows: syncedAnd("Healthy"), then: func(string) { charts.SetDown(true) },
			showsLast: saying("ComparisonError"), patient: "not-yet: Failed to load target state", strict: "not-yet: Failed to load target state"},
		{name: "cluster-down", cluster: "v-edge", shows: syncedAnd("Healthy"), then: func(string) { cutOff() }, third: withValues(two),
			showsLast: phase("Failed"), patient: "not-yet: connection refused", strict: "not-yet: connection refused"},
		{name: "window", members: `"project": "v-window",`, second: withValues(two, refused), shows: saying("SyncError"),
			then: func(string) {
				s.InCluster.Patch(t, "appprojects", stack.Namespace, "v-window",
					`{"spec": {"syncWindows": [{"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]}]}}`)
			},
			third: withValues("message: three", fixture.Files{"templates/bad.yaml": ""}), showsLast: saying("SyncError"),
			patient: "not-yet: sync window", strict: "not-yet: sync window"},
		{name: "race", members: fmt.Sprintf(`"source": null, "sources": [{"repoURL": %q, "targetRevision": "main", "ref": "values"},
  {"repoURL": %[1]q, "targetRevision": "main", "path": "v-race", "helm": {"valueFiles": ["$values/v-race/values.yaml"]}}],`, repo.URL),
			shows: syncedAnd("Healthy"),
			then: func(app string) {
				// This is what two pushes within a second make Argo CD ask of itself.
				patch(app, fmt.Sprintf(`{"operation": {"sync": {"revisions": [%q, %q]}}}`, repo.Git("rev-parse", "main~"), repo.Git("rev-parse", "main")))
			},
			showsLast: phase("Error"), patient: "not-yet: different revision", strict: "not-yet: different revision"},
		{name: "self-healed", members: `"syncPolicy": {"automated": {"selfHeal": true}},`, shows: syncedAnd("Healthy"),
			then: func(app string) {
				month := time.Now().Add(-30 * 24 * time.Hour).UTC().Format(time.RFC3339)
				s.InCluster.Kubectl(t, "", "patch", "application", app, "--type=json", "--patch", fmt.Sprintf(`[
  {"op": "replace", "path": "/status/history/0/deployStartedAt", "value": %q}, {"op": "replace", "path": "/status/history/0/deployedAt", "value": %[1]q}]`, month))
				s.Dev.Patch(t, "configmaps", "default", "v-self-healed", `{"data": {"message": "drift", "health": "Degraded"}}`)
			},
			showsLast: func(app *v1alpha1.Application) bool { return len(app.Status.History) > 1 && syncedAnd("Degraded")(app) },
			patient:   "not-yet: degraded", strict: "unhealthy: not rolled back"},
	}
}

// relay passes connections on to an address until it is cut off.
func relay(t *testing.T, to string) (address string, cutOff func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	fixture.Must(t, err)
	cut := make(chan struct{})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", to)
			if err != nil {
				near.Close()
				continue
			}
			go func() { _, _ = io.Copy(near, far) }()
			go func() { _, _ = io.Copy(far, near) }()
			go func() { <-cut; near.Close(); far.Close() }()
		}
	}()
	cutOff = sync.OnceFunc(func() { listener.Close(); close(cut) })
	t.Cleanup(cutOff)
	return listener.Addr().String(), cutOff
}
