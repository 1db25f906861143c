package appset

import (
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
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
			PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion"`
			ApplicationsSync            string `json:"applicationsSync"`
		} `json:"syncPolicy"`
		Strategy struct {
			Type        string `json:"type"`
			RollingSync struct {
				Steps []Step `json:"steps"`
			} `json:"rollingSync"`
		} `json:"strategy"`
		IgnoreApplicationDifferences []struct{} `json:"ignoreApplicationDifferences"`
	} `json:"spec"`

	text        string
	comparisons []string
}

// Step is a step of a rolling sync.
type Step struct {
	// MatchExpressions are about the labels of Applications.
	MatchExpressions []metav1.LabelSelectorRequirement `json:"matchExpressions"`
	MaxUpdate        *intstr.IntOrString               `json:"maxUpdate"`
}

// Takes reports whether the step selects an Application with these labels.
func (s Step) Takes(labels *jsondoc.Node) bool {
	return !slices.ContainsFunc(s.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		value := labels.Get(e.Key)
		listed := value != nil && slices.Contains(e.Values, value.Text)
		return e.Operator == "In" && !listed || e.Operator == "NotIn" && listed
	})
}

var comparison = regexp.MustCompile(`{{[^}]*\b(eq|ne) [^}]*}}`)

// Parse reads an ApplicationSet's JSON.
func Parse(data []byte) (*Set, error) {
	set := &Set{text: string(data)}
	set.comparisons = comparison.FindAllString(set.text, -1)
	return set, kjson.Unmarshal(data, set)
}

// Mentions reports whether a text stands anywhere in the set.
func (s *Set) Mentions(text string) bool { return strings.Contains(s.text, text) }

// Compares reports whether an action of a template names both a label and a value, as {{ if eq .env "prod" }} does.
func (s *Set) Compares(label, value string) bool {
	return slices.ContainsFunc(s.comparisons, func(action string) bool {
		return strings.Contains(action, label) && strings.Contains(action, `\"`+value+`\"`)
	})
}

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
	Git      *gitGenerator        `json:"git"`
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

type gitGenerator struct {
	RepoURL         string            `json:"repoURL"`
	Revision        string            `json:"revision"`
	Directories     []gitPattern      `json:"directories"`
	Files           []gitPattern      `json:"files"`
	PathParamPrefix string            `json:"pathParamPrefix"`
	Values          map[string]string `json:"values"`
	Template        tree              `json:"template"`
}

type gitPattern struct {
	Path    string `json:"path"`
	Exclude bool   `json:"exclude"`
}

// combination is a matrix or a merge.
type combination struct {
	Generators []tree   `json:"generators"`
	MergeKeys  []string `json:"mergeKeys"`
	Template   tree     `json:"template"`
}
