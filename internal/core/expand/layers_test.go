package expand

import (
	"strings"
	"testing"
)

func TestLayers(t *testing.T) {
	prod := func(layer string) string { return `"clusters": {"prod": {"enabled": true, ` + layer + `}}` }
	helm := func(options string) string {
		return `"values": false, "source": {"repoURL": "https://c.example.com", "chart": "web", "targetRevision": "1", "helm": ` + options + `}`
	}
	runScenarios(t, []scenario{
		{name: "only enabled clusters", names: "web-a", findings: "not-enabled",
			files: app(chart, `"clusters": {"a": {"enabled": true}, "b": {"enabled": false}, "c": {}}`)},
		{name: "a null entry is not silently dropped", files: app(chart, `"clusters": {"a": null}`), findings: "not-enabled"},
		{name: "no clusters at all", files: app(chart), findings: "not-enabled"},
		{name: "objects merge, lists replace, null removes",
			files: app(chart, `"labels": {"a": "1", "b": "2"}, "info": [{"name": "x", "value": "1"}], "project": "p"`,
				prod(`"labels": {"a": null, "c": "3"}, "info": [{"name": "y", "value": ""}], "project": null`)),
			want: map[string]string{
				"web-prod metadata/labels": `{"argocd-fanout/app": "web", "argocd-fanout/cluster": "prod", "b": "2", "c": "3"}`,
				"web-prod spec/info":       `[{"name": "y", "value": ""}]`, "web-prod spec/project": `"default"`}},
		{name: "automated is replaced whole",
			files: app(chart, `"syncPolicy": {"automated": {"prune": true}}`, prod(`"syncPolicy": {"automated": {"selfHeal": true}}`)),
			want:  map[string]string{"web-prod spec/syncPolicy": `{"automated": {"selfHeal": true}}`}},
		{name: "sync options merge by option, in either form",
			files: app(chart, `"syncPolicy": {"syncOptions": ["B=true", "A=true", "D=true"]}`, prod(`"syncPolicy": {"syncOptions": {"A": false, "C": "x", "D": null}}`)),
			want:  map[string]string{"web-prod spec/syncPolicy/syncOptions": `["B=true", "A=false", "C=x"]`}},
		{name: "an empty list clears sync options",
			files: app(chart, `"syncPolicy": {"syncOptions": {"A": true}}`, prod(`"syncPolicy": {"syncOptions": []}`)),
			want:  map[string]string{"web-prod spec/syncPolicy": ""}},
		{name: "parameters merge by name, and valuesObject keeps null",
			files: app(helm(`{"parameters": [{"name": "a", "value": "1", "forceString": true}, {"name": "b", "value": "2"}], "valuesObject": {"x": {"y": 1, "z": {}}, "f": false}}`),
				prod(`"source": {"helm": {"parameters": [{"name": "a", "value": "9"}], "valuesObject": {"x": {"y": null}}}}`)),
			want: map[string]string{"web-prod spec/source/helm": `{"parameters": [{"name": "a", "value": "9"}, {"name": "b", "value": "2"}],
				"values": "f: false\nx:\n  \"y\": null\n  z: {}\n", "valuesObject": null}`}},
		{name: "chartRevision wins within a layer", files: app(chart, `"chartRevision": "2"`, onProd),
			want: map[string]string{"web-prod spec/sources/0/targetRevision": `"2"`}},
		{name: "a later targetRevision wins over chartRevision", files: app(chart, `"chartRevision": "2"`, prod(`"source": {"targetRevision": "3"}`)),
			want: map[string]string{"web-prod spec/sources/0/targetRevision": `"3"`}},
		{name: "an empty revision", files: app(chart, prod(`"chartRevision": ""`)), findings: "bad-value"},
		{name: "revisions under sources",
			files: app(`"sources": [{"repoURL": "r", "ref": "v", "targetRevision": "x"}, {"repoURL": "c", "chart": "a", "targetRevision": "1"},
				{"repoURL": "c", "chart": "b", "targetRevision": "1"}, {"repoURL": "c", "chart": "d", "targetRevision": "7"}]`,
				prod(`"chartRevision": "2", "valuesRevision": "develop"`)),
			want: map[string]string{"web-prod spec/sources": `[{"repoURL": "r", "ref": "v", "targetRevision": "develop"}, {"repoURL": "c", "chart": "a", "targetRevision": "2"},
				{"repoURL": "c", "chart": "b", "targetRevision": "2"}, {"repoURL": "c", "chart": "d", "targetRevision": "7"}]`}},
		{name: "sources replaces source", files: app(chart, prod(`"sources": [{"repoURL": "r", "path": "p"}]`)),
			want: map[string]string{"web-prod spec/sources": `[{"repoURL": "r", "path": "p"}]`, "web-prod spec/source": ""}},
		{name: "keys that sources leaves unused", files: app(`"sources": [{"repoURL": "r", "path": "p"}], "releaseName": "x"`, onProd), findings: "ignored"},
		{name: "a ref that no source has", files: app(`"sources": [{"repoURL": "r", "path": "p", "helm": {"valueFiles": ["$v/a.yaml"]}}]`, onProd), findings: "sources-refused"},
		{name: "a single source that is only a ref", files: app(`"source": {"ref": "v"}`, onProd), findings: "missing-key"},
		{name: "source beside sources", files: app(chart, `"sources": [{"repoURL": "r", "path": "p"}]`, onProd), findings: "conflict"},
		{name: "server removes name", files: app(chart, `"destination": {"name": "n", "namespace": "w"}`, prod(`"destination": {"server": "https://s"}`)),
			want: map[string]string{"web-prod spec/destination": `{"server": "https://s", "namespace": "w"}`}},
		{name: "paused", files: app(chart, `"syncPolicy": {"automated": {"prune": true}, "syncOptions": ["A=b"]}`, prod(`"paused": true`)),
			want: map[string]string{"web-prod spec/syncPolicy": `{"syncOptions": ["A=b"]}`}},
		{name: "automated.enabled",
			files: app(chart, `"syncPolicy": {"automated": {"enabled": true}}`, `"clusters": {"a": {"enabled": true}, "b": {"enabled": true, "syncPolicy": {"automated": {"enabled": false}}}}`),
			want:  map[string]string{"web-a spec/syncPolicy": `{"automated": {}}`, "web-b spec/syncPolicy": ""}},
		{name: "onRemove",
			files: app(chart, `"annotations": {"argocd.argoproj.io/sync-options": "Validate=false, Prune=false"}`,
				`"clusters": {"a": {"enabled": true}, "b": {"enabled": true, "onRemove": "delete"}, "c": {"enabled": true, "onRemove": "confirm", "syncWave": -5}}`),
			want: map[string]string{"web-a metadata/finalizers": "", "web-b metadata/finalizers": `["resources-finalizer.argocd.argoproj.io"]`,
				"web-c metadata/finalizers": `["resources-finalizer.argocd.argoproj.io"]`,
				"web-c metadata/annotations": `{"argocd-fanout/file": "apps/web/.argocd.json", "argocd.argoproj.io/sync-wave": "-5",
					"argocd.argoproj.io/sync-options": "Validate=false,Prune=confirm,Delete=confirm"}`}},
		{name: "a wave before projects", files: app(chart, `"syncWave": -1000`, onProd), findings: "bad-value"},
		{name: "the same as an annotation", files: app(chart, `"annotations": {"argocd.argoproj.io/sync-wave": "-2000"}`, onProd), findings: "bad-value"},
		{name: "patch", files: app(chart, `"values": false, "patch": {"newer": {"a": "{{cluster}} {{ .x }}"}, "project": null}`, prod(`"patch": {"source": {"x": false}}`)),
			want: map[string]string{"web-prod spec/newer": `{"a": "prod {{ .x }}"}`, "web-prod spec/project": "", "web-prod spec/source/x": "false"}},
		{name: "nothing that keeps a root out of sync",
			files: app(`"source": {"repoURL": "r", "path": "p", "directory": {"recurse": false, "jsonnet": {}}, "helm": {}, "kustomize": {"forceCommonLabels": true}}`,
				`"syncPolicy": {"automated": {"prune": false, "selfHeal": false}, "syncOptions": []}, "project": "", "labels": {}, "info": [], "revisionHistoryLimit": 0`, onProd),
			want: map[string]string{"web-prod spec": `{"destination": {"name": "prod"}, "project": "default", "revisionHistoryLimit": 0,
				"source": {"repoURL": "r", "path": "p", "targetRevision": "HEAD"}, "syncPolicy": {"automated": {}}}`}},
		{name: "two tools", files: app(`"source": {"repoURL": "r", "path": "p", "helm": {"skipCrds": true}, "kustomize": {"namePrefix": "x"}}`, onProd), findings: "conflict"},
		{name: "an oci source needs a revision", files: app(`"source": {"repoURL": "oci://r/x", "path": "."}`, onProd), findings: "missing-key"},
		{name: "a chart needs a repository", files: app(`"source": {"chart": "x", "targetRevision": "1"}`, onProd), findings: "missing-key"},
		{name: "a misspelt key is reported once", files: app(`"sorce": {}`, onProd), findings: "unknown-key", says: `did you mean "source"?`},
		{name: "a misplaced key", files: app(chart, `"namespace": "x"`, onProd), findings: "unknown-key", says: `inside "destination"`},
		{name: "one fault on many clusters is one finding", findings: "bad-value",
			files: app(chart, `"labels": {"a": "not valid"}, "clusters": {"a": {"enabled": true}, "b": {"enabled": true}}`)},
	})
}

func TestReservedMetadata(t *testing.T) {
	var scenarios []scenario
	for _, member := range []string{
		`"labels": {"argocd-fanout/app": "x"}`, `"labels": {"app.kubernetes.io/instance": "x"}`, `"annotations": {"helm.sh/hook": "x"}`,
		`"annotations": {"argocd.argoproj.io/tracking-id": "x"}`, `"annotations": {"argocd.argoproj.io/deletion-approved": "x"}`,
		`"annotations": {"argocd.argoproj.io/sync-options": "A=b, Replace=true"}`,
		`"vars": {"v": "Force"}, "annotations": {"argocd.argoproj.io/sync-options": "{{vars.v}}=true"}`,
	} {
		scenarios = append(scenarios, scenario{name: member, files: app(chart, member, onProd), findings: "reserved-metadata"})
	}
	runScenarios(t, scenarios)
}

func TestPlaceholders(t *testing.T) {
	info := func(text string) string { return `"info": [{"name": "n", "value": "` + text + `"}]` }
	runScenarios(t, []scenario{
		{name: "all of them", opts: Options{Vars: map[string]string{"b": "{{app}}"}},
			files: app(chart, `"vars": {"a": "1", "b": "2"}`, info(`{{app}} {{dir}} {{ cluster }} {{revision}} {{labels.name}} {{vars.a}} {{vars.b}} {{{app}}} \\{{cluster}} \\{{x}}`), onProd),
			want:  map[string]string{"web-prod spec/info/0/value": `"web apps/web prod main prod 1 {{app}} {web} {{cluster}} {{x}}"`}},
		{name: "other tools' templates pass", files: app(chart, `"annotations": {"a": "{{ .Values.x }} \\{{ y }} {{cluster}} {{ open"}`, onProd),
			want: map[string]string{"web-prod metadata/annotations/a": `"{{ .Values.x }} \\{{ y }} prod {{ open"`}},
		{name: "an undefined var is an error even there", files: app(chart, `"annotations": {"a": "{{vars.x}}"}`, onProd), findings: "placeholder"},
		{name: "an undefined label", files: app(chart, info("{{labels.env}}"), onProd), findings: "placeholder"},
		{name: "an unclosed one", files: app(chart, info("{{cluster}"), onProd), findings: "placeholder"},
		{name: "checked on a disabled cluster too", files: app(chart, `"clusters": {"a": {"enabled": false, "project": "{{x}}"}}`), findings: "placeholder"},
		{name: "an empty result is no default", files: app(`"source": {"repoURL": "r", "path": "p", "targetRevision": "{{vars.r}}"}`, onProd),
			opts: Options{Vars: map[string]string{"r": ""}}, findings: "placeholder"},
		{name: "a var is text", files: app(chart, `"vars": {"a": "{{app}}"}`, info("{{vars.a}}"), onProd), findings: "ignored",
			want: map[string]string{"web-prod spec/info/0/value": `"{{app}}"`}},
		{name: "credentials through a var", findings: "credentials", says: "holds credentials",
			files: app(`"vars": {"u": "me:secret@h"}, "source": {"repoURL": "https://{{vars.u}}/r", "path": "."}`, onProd)},
	})
}

func TestNames(t *testing.T) {
	on := func(cluster string) string { return `"clusters": {"` + cluster + `": {"enabled": true}}` }
	const plain = `"source": {"repoURL": "r", "path": "p"}`
	long := strings.Repeat("x", 70)
	runScenarios(t, []scenario{
		{name: "real cluster names", files: app(chart, on("GKE_shop__eu")),
			want: map[string]string{"web-gke-shop-eu spec/destination/name": `"GKE_shop__eu"`, "web-gke-shop-eu metadata/labels/argocd-fanout~cluster": `"GKE_shop__eu"`}},
		{name: "an ARN", files: app(chart, on("arn:aws:eks:eu:1:cluster/a")), names: "web-arn-aws-eks-eu-1-cluster-a"},
		{name: "a long label ends in a hash", files: app(plain, on(long)), findings: "long-name",
			want: map[string]string{"web-" + long + " metadata/labels/argocd-fanout~cluster": `"` + long[:54] + `-c71bd109"`}},
		{name: "53 characters for Helm", files: app(chart, on(long[:49])), names: "web-" + long[:49]},
		{name: "54 are too many", files: app(chart, on(long[:50])), findings: "bad-name"},
		{name: "unless releaseName is set", files: app(chart, `"releaseName": "{{app}}"`, on(long[:50])),
			want: map[string]string{"web-" + long[:50] + " spec/sources/0/helm/releaseName": `"web"`}},
		{name: "236 are too many for any", files: app(plain, on(strings.Repeat("x", 232))), findings: "bad-name"},
		{name: "a namespace is never respelt", files: app(chart, `"destination": {"namespace": "{{cluster}}"}`, on("gke_shop")), findings: "bad-name"},
		{name: "the root's own name", files: app(chart, onProd), opts: Options{RootName: "web-prod"}, findings: "bad-name"},
		{name: "nothing left of a name", files: app(chart, `"applicationName": "日本"`, onProd), findings: "bad-name"},
		{name: "two clusters with one name", files: app(chart, `"clusters": {"a_b": {"enabled": true}, "a-b": {"enabled": true}}`), findings: "duplicate-name", says: "the other one"},
		{name: "at the root: the chart", files: files{".argocd.json": object(chart, onProd)}, names: "web-prod"},
		{name: "at the root: the path", files: files{".argocd.json": object(`"source": {"repoURL": "r", "path": "deploy/api/"}`, onProd)}, names: "api-prod"},
		{name: "at the root: the repo", files: files{".argocd.json": object(`"source": {"path": "."}`, onProd)}, names: "config-prod"},
	})
}
