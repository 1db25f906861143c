package appset

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// Set is an ApplicationSet.
type Set struct {
	Metadata struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec struct {
		GoTemplate        bool     `json:"goTemplate"`
		GoTemplateOptions []string `json:"goTemplateOptions"`
		Generators        []tree   `json:"generators"`
		Template          tree     `json:"template"`
		TemplatePatch     string   `json:"templatePatch"`
		SyncPolicy        struct {
			PreserveResourcesOnDeletion bool `json:"preserveResourcesOnDeletion"`
		} `json:"syncPolicy"`
		Strategy struct {
			RollingSync *struct{} `json:"rollingSync"`
		} `json:"strategy"`
		IgnoreApplicationDifferences []struct{} `json:"ignoreApplicationDifferences"`
	} `json:"spec"`

	text string
}

// Parse reads an ApplicationSet's JSON.
func Parse(data []byte) (*Set, error) {
	set := &Set{text: string(data)}
	return set, kjson.Unmarshal(data, set)
}

// Mentions reports whether a text stands anywhere in the set.
func (s *Set) Mentions(text string) bool { return strings.Contains(s.text, text) }

// tree is a part of a set that is decoded late, since any of its strings may be a template.
type tree struct{ *jsondoc.Node }

func (t *tree) UnmarshalJSON(data []byte) error {
	n, err := jsondoc.FromJSON(data)
	t.Node = n.Get()
	return err
}

// entry is an item of a list of generators.
type entry struct {
	List     *listGenerator       `json:"list"`
	Clusters *clusterGenerator    `json:"clusters"`
	Matrix   *combination         `json:"matrix"`
	Merge    *combination         `json:"merge"`
	Selector metav1.LabelSelector `json:"selector"`
}

type listGenerator struct {
	Elements     []tree `json:"elements"`
	ElementsYAML string `json:"elementsYaml"`
	Template     tree   `json:"template"`
}

type clusterGenerator struct {
	Selector metav1.LabelSelector `json:"selector"`
	Values   map[string]string    `json:"values"`
	FlatList bool                 `json:"flatList"`
	Template tree                 `json:"template"`
}

// combination is a matrix or a merge.
type combination struct {
	Generators []tree   `json:"generators"`
	MergeKeys  []string `json:"mergeKeys"`
	Template   tree     `json:"template"`
}
