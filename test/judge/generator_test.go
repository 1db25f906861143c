package judge

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/applicationset/services/plugin"
	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// listElements calls a generator with Argo CD's own client.
func listElements(t *testing.T, generator *fixture.Generator, token string, parameters map[string]any) ([]map[string]any, error) {
	t.Helper()
	client, err := plugin.NewPluginService(t.Context(), "judge", generator.URL, token, 0)
	fixture.Must(t, err)
	encoded, err := json.Marshal(parameters)
	fixture.Must(t, err)
	var input v1alpha1.PluginParameters
	fixture.Must(t, json.Unmarshal(encoded, &input))
	reply, err := client.List(t.Context(), input)
	if err != nil {
		return nil, err
	}
	return reply.Output.Parameters, nil
}

func TestGeneratorClientGetsWhatRenderPrints(t *testing.T) {
	t.Parallel()
	repo := fixture.NewRepo(t)
	repo.CopyFromProject("examples")
	repo.Commit()
	url, settings := repo.ServePrivately("pat")
	generator := fixture.StartGenerator(t, append(settings, "AUTH_TOKEN=auth")...)
	for _, example := range []string{"selective", "release-candidate", "canary", "manifests"} {
		dir := "examples/" + example
		elements, err := listElements(t, generator, "auth", map[string]any{"repo": url, "dir": dir})
		fixture.Must(t, err)
		var got, want []any
		for _, element := range elements {
			got = append(got, element["application"])
		}
		for line := range strings.Lines(repo.Fanout("render", dir, "--repo-url", url, "-o", "json")) {
			want = append(want, nil)
			fixture.Must(t, json.Unmarshal([]byte(line), &want[len(want)-1]))
		}
		if len(want) == 0 || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: the client got\n%v\nand render prints\n%v", example, got, want)
		}
	}
}

func TestGeneratorClientSeesEachFailureAsAnErrorWithItsCause(t *testing.T) {
	t.Parallel()
	repo := fixture.NewRepo(t)
	repo.CopyFromProject("examples/selective")
	repo.Commit()
	repo.CommitOn("broken", fixture.Files{"other/.argocd.json": `{"clusters": {"prod": {"enabld": true}}}`})
	url, settings := repo.ServePrivately("pat")
	generator := fixture.StartGenerator(t, append(settings, "AUTH_TOKEN=auth")...)
	fails := func(token string, parameters map[string]any, want string) {
		t.Helper()
		if elements, err := listElements(t, generator, token, parameters); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v and %v, want an error with %q", elements, err, want)
		}
	}
	fails("wrong", map[string]any{"repo": url}, "401: the bearer token")
	fails("auth", nil, `"repo" is missing`)
	fails("auth", map[string]any{"repo": repo.URL}, "403: "+repo.URL+" is neither HTTPS nor SSH")
	fails("auth", map[string]any{"repo": url, "targetRevision": "gone"}, `404: "gone": no such revision`)
	fails("auth", map[string]any{"repo": url, "revision": "broken"}, `other/.argocd.json:1:24: error: unknown key "enabld"`)
	fails("auth", map[string]any{"repo": url, "allow-projects": []string{"shop"}}, "[refused]")
	repo.SetDown(true)
	fails("auth", map[string]any{"repo": url}, "502: git ls-remote")
}
