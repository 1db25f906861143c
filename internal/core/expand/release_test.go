package expand

import (
	"strings"
	"testing"
)

func kustomized(members ...string) files {
	return app(append(members, onProd)...).with("apps/web/kustomization.yaml", "")
}

func TestImages(t *testing.T) {
	const (
		folder     = `"source": {"path": "{{dir}}"}`
		parameters = "web-prod spec/sources/0/helm/parameters"
		entries    = "web-prod spec/source/kustomize/images"
	)
	digest := "@sha256:" + strings.Repeat("0a", 32)
	helm := func(images string) files { return app(chart, onProd, `"images": `+images) }
	runScenarios(t, []scenario{
		{name: "a tag merges into its image, and stays text",
			files: app(chart, `"images": {"api": {"repository": "r.io/api", "helmRepository": "image.repository", "tag": "1"}}`,
				`"clusters": {"prod": {"enabled": true, "images": {"api": 1.10}}}`),
			findings: "quoting",
			want: map[string]string{parameters: `[{"name": "image.repository", "value": "r.io/api", "forceString": true},
				{"name": "image.tag", "value": "1.10", "forceString": true}]`}},
		{name: "the whole reference takes the default's place",
			files: helm(`{"api": {"repository": "r.io:5000/api", "helmImage": "image", "tag": "2` + digest + `"}}`),
			want:  map[string]string{parameters: `[{"name": "image", "value": "r.io:5000/api:2` + digest + `", "forceString": true}]`}},
		{name: "no tag, no parameter", files: helm(`{"api": {"repository": "r.io/api"}}`), want: map[string]string{parameters: ""}},
		{name: "two at one place", files: helm(`{"api": "1", "job": "2"}`), findings: "conflict", says: "both go to"},
		{name: "one under another", files: helm(`{"api": "1", "job": {"tag": "2", "helmTag": "image"}}`), findings: "conflict"},
		{name: "no repository to place", files: helm(`{"api": {"tag": "1", "helmImage": "image"}}`), findings: "missing-key"},
		{name: "a reference is no tag", files: helm(`{"api": "r.io/api:1"}`), findings: "bad-value"},
		{name: "a tag cannot set another value", files: helm(`{"api": "1,admin=true"}`), findings: "bad-value"},
		{name: "a repository has no tag", files: helm(`{"api": {"repository": "r.io/api:1"}}`), findings: "bad-value"},
		{name: "a parameter by hand",
			files: app(chart, `"images": {"api": "1"}`,
				`"clusters": {"prod": {"enabled": true, "source": {"helm": {"parameters": [{"name": "image.tag", "value": "0"}]}}}}`),
			findings: "conflict", says: "is set here, and by the image"},
		{name: "the main one of several sources",
			files: app(onProd, `"images": {"api": "1"}`, `"sources": [{"repoURL": "https://git.example.com/v.git", "ref": "v"},
				{"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"}]`),
			want: map[string]string{"web-prod spec/sources/1/helm/parameters/0/value": `"1"`, parameters: ""}},
		{name: "Kustomize's three names",
			files: kustomized(`"source": {"path": "{{dir}}", "kustomize": {"images": ["redis:7"]}}`, `"images": {"a": "1.10",
				"b": {"repository": "r.io/b", "tag": "2"}, "c": {"repository": "r.io/c", "kustomizeName": "old", "tag": "3"}}`),
			want: map[string]string{entries: `["redis:7", "a=*:1.10", "r.io/b:2", "old=r.io/c:3"]`}},
		{name: "a repository alone keeps the kustomization's tag and digest",
			files: kustomized(folder, `"images": {"a": {"repository": "r.io/a", "kustomizeName": ["a", "b"]}}`),
			want:  map[string]string{entries: `["a=r.io/a:*@*", "b=r.io/a:*@*"]`}},
		{name: "a digest alone in Kustomize", files: kustomized(folder, `"images": {"a": "`+digest[1:]+`"}`),
			want: map[string]string{entries: `["a=*` + digest + `"]`}},
		{name: "a tag empties the digest", files: helm(`{"api": {"tag": "2", "helmTag": ["a", "b"], "helmDigest": "d"}}`),
			want: map[string]string{parameters: `[{"name": "a", "value": "2", "forceString": true},
				{"name": "b", "value": "2", "forceString": true}, {"name": "d", "forceString": true}]`}},
		{name: "tag and digest apart", files: helm(`{"api": {"tag": "2` + digest + `", "helmDigest": "d"}}`),
			want: map[string]string{parameters: `[{"name": "image.tag", "value": "2", "forceString": true},
				{"name": "d", "value": "` + digest[1:] + `", "forceString": true}]`}},
		{name: "a digest alone goes beside the tag", files: helm(`{"api": "` + digest + `"}`),
			want: map[string]string{parameters: `[{"name": "image.digest", "value": "` + digest[1:] + `", "forceString": true}]`}},
		{name: "half a digest", files: helm(`{"api": "sha256:0a"}`), findings: "bad-value"},
		{name: "no places", files: helm(`{"api": {"tag": "1", "helmTag": []}}`), findings: "bad-value"},
		{name: "an item of a list", files: helm(`{"api": {"tag": "1", "helmTag": ["jobs[0].tag", "jobs[1].tag"]}}`).
			with("apps/web/values.yaml", "a: 1"),
			want: map[string]string{"web-prod spec/sources/0/helm/valueFiles/0": `"values.yaml"`,
				"web-prod spec/sources/0/helm/valueFiles/1": `"$values/apps/web/values.yaml"`}},
		{name: "each image finds its source",
			files: kustomized(`"images": {"a": "1", "b": {"tag": "2", "helmTag": "b"}, "db": "3", "c": {"tag": "4", "source": "more"}}`,
				`"sources": [{"repoURL": "`+configRepo+`", "path": "{{dir}}"},
				{"repoURL": "https://charts.example.com", "chart": "web", "targetRevision": "1.0.0"},
				{"repoURL": "https://charts.example.com", "chart": "db", "targetRevision": "1.0.0"},
				{"repoURL": "https://charts.example.com", "chart": "db", "targetRevision": "1.0.0", "name": "more"}]`),
			want: map[string]string{"web-prod spec/sources/0/kustomize/images": `["a=*:1"]`,
				"web-prod spec/sources/1/helm/parameters": `[{"name": "b", "value": "2", "forceString": true}]`,
				"web-prod spec/sources/2/helm/parameters": `[{"name": "image.tag", "value": "3", "forceString": true}]`,
				"web-prod spec/sources/3/helm/parameters": `[{"name": "image.tag", "value": "4", "forceString": true}]`}},
		{name: "no such source", files: helm(`{"api": {"tag": "1", "source": "db"}}`), findings: "bad-value"},
		{name: "a Kustomize entry by hand",
			files: kustomized(`"source": {"path": "{{dir}}", "kustomize": {"images": ["r.io:5000/b:1"]}}`,
				`"images": {"b": {"repository": "r.io:5000/b", "tag": "2"}}`),
			findings: "conflict"},
		{name: "plain manifests", files: app(folder, onProd, `"images": {"a": "1"}`), findings: "conflict", says: "neither"},
		{name: "a folder that cannot be seen",
			files:    app(`"source": {"repoURL": "https://git.example.com/x.git", "path": "k"}`, onProd, `"images": {"a": "1"}`),
			findings: "conflict", says: "cannot be seen"},
		{name: "a folder that is said to be a kustomization",
			files: app(`"source": {"repoURL": "https://git.example.com/x.git", "path": "k", "kustomize": {}}`, onProd, `"images": {"a": "1"}`),
			want:  map[string]string{entries: `["a=*:1"]`}},
	})
}

func TestStageLabel(t *testing.T) {
	const stages = `"stages": [{"name": "first ring", "match": "name=a"}, {"name": "rest", "match": ""}]`
	selecting := func(match string) files {
		return app(chart, `"labels": {"s": "{{labels.stage}}"}`, `"selectors": [{"match": "`+match+`", "enabled": true}]`)
	}
	runScenarios(t, []scenario{
		{name: "the first stage that matches", files: selecting("stage!=rest").fleet(stages, `"clusters": {"a": {}, "b": {}}`),
			names: "web-a", want: map[string]string{"web-a metadata/labels/s": `"first-ring"`}},
		{name: "without an inventory", files: app(chart, onProd, `"labels": {"s": "{{labels.stage}}"}`).fleet(stages),
			want: map[string]string{"web-prod metadata/labels/s": `"rest"`}},
		{name: "a cluster's own label wins",
			files: selecting("stage").fleet(stages, `"clusters": {"a": {"labels": {"stage": "mine"}}, "b": {}}`),
			want:  map[string]string{"web-a metadata/labels/s": `"mine"`, "web-b metadata/labels/s": `"rest"`}},
		{name: "a selector written for the clusters' own labels loses none",
			files: selecting("!stage").fleet(stages, `"clusters": {"a": {"labels": {"stage": "mine"}}, "b": {}}`), names: "web-b"},
		{name: "Argo CD's cluster does not get it",
			files: selecting("").fleet(stages, `"clusters": {"a": {"credentials": {"vault": {"mount": "kv", "path": "a"}}}}`),
			want:  map[string]string{"cluster-a spec/destination/labels": `{"argocd.argoproj.io/secret-type": "cluster", "name": "a"}`}},
	})
}
