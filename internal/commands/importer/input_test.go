package importer

import (
	"fmt"
	"strings"
	"testing"
)

const (
	appYAML = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s}\n"
	appJSON = `{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": %q}}`
)

func TestFindsApplicationsAndTheirLines(t *testing.T) {
	two := fmt.Sprintf("---\n"+appYAML+"--- # next\n"+appYAML+"---\n# nothing\n", "a", "b")
	for title, c := range map[string]struct{ text, want string }{
		"documents":                 {two, "a:2 b:6"},
		"BOM and CRLF":              {"\uFEFF" + strings.ReplaceAll(two, "\n", "\r\n"), "a:2 b:6"},
		"UTF-16":                    {"\xff\xfe" + strings.Join(strings.Split(two, ""), "\x00") + "\x00", "a:2 b:6"},
		"List":                      {fmt.Sprintf("kind: List\nitems:\n- "+appJSON+"\n\n- "+appJSON, "a", "b"), "a:3 b:5"},
		"List with an alias":        {fmt.Sprintf("kind: List\nitems:\n- &a "+appJSON+"\n- {<<: *a, metadata: {name: b}}", "a"), "a:3 b:4"},
		"List as kubectl prints it": {fmt.Sprintf("items:\r\n- "+appJSON+"\r\n# b\r\n- "+appJSON+"\r\nkind: List\r\n", "a", "b"), "a:2 b:4"},
		"List in JSON":              {fmt.Sprintf("{\"kind\": \"List\", \"items\": [\n"+appJSON+",\n\n"+appJSON+"]}", "a", "b"), "a:2 b:4"},
		"JSON objects":              {fmt.Sprintf(appJSON+appJSON, "a", "b"), "a:1 b:1"},
		"flow YAML":                 {"{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: a}}", "a:1"},
		"another group":             {"apiVersion: app.k8s.io/v1beta1\nkind: Application\n---\n- a list\n---\ntext", ""},
	} {
		var in Input
		in.Add("f", []byte(c.text))
		var found []string
		for _, a := range in.applications {
			found = append(found, fmt.Sprintf("%s:%d", a.name, a.place.Line))
		}
		if got := strings.Join(found, " "); got != c.want || len(in.findings) > 0 {
			t.Errorf("%s: got %q, want %q\n%s", title, got, c.want, in.findings.Text(false))
		}
	}
}

func TestABrokenDocumentSpoilsOnlyItself(t *testing.T) {
	var in Input
	in.Add("f", fmt.Appendf(nil, appYAML+"---\npassword: [hunter2\n---\n"+appYAML, "a", "b"))
	report := in.findings.Text(false)
	if len(in.applications) != 2 || !strings.HasPrefix(report, "f:5:1: error") || strings.Contains(report, "hunter2") {
		t.Errorf("got %d Applications and:\n%s", len(in.applications), report)
	}
}

func TestRefusesObjectsJoinedWithoutASeparator(t *testing.T) {
	const list = "apiVersion: v1\nitems:\n- " + appJSON + "\nkind: List\n"
	for _, format := range []string{appYAML + appYAML, list + list, "# saved\n" + list + appYAML} {
		var in Input
		in.Add("f", fmt.Appendf(nil, format, "a", "b"))
		if report := in.findings.Text(false); len(in.applications) > 0 || !strings.Contains(report, "several objects") {
			t.Errorf("%q: got %d Applications and:\n%s", format, len(in.applications), report)
		}
	}
}

func TestKeepsNoCredentialOfASecret(t *testing.T) {
	var in Input
	in.Add("f", []byte(`
apiVersion: v1
kind: Secret
metadata:
  labels: {argocd.argoproj.io/secret-type: cluster}
  annotations:
    account: "7"
    kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"config":"hunter2"}}'
    objectset.rio.cattle.io/applied: hunter2
data: {name: cHJvZA==}
stringData: {server: "https://admin:hunter2@prod.example.com", config: hunter2}
---
{apiVersion: v1, kind: Secret, stringData: {server: https://no-cluster}}
`))
	want := "{prod https://prod.example.com   map[argocd.argoproj.io/secret-type:cluster] map[account:7]  false} 1"
	if got := fmt.Sprint(in.secrets[0].Cluster, len(in.secrets)); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
