package names

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func FuzzKubernetesAcceptsOurNames(f *testing.F) {
	for _, seed := range []string{"", "web", "GKE_shop_eu", "arn:aws:eks:eu:1:cluster/a", "a.-b..c", "-.é.-", "a._.b", strings.Repeat("a-", 40)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if name := Object(text); name != "" && len(name) <= 253 && len(validation.IsDNS1123Subdomain(name)) > 0 {
			t.Errorf("%q gives the name %q", text, name)
		}
		if IsNamespace(text) != (len(validation.IsDNS1123Label(text)) == 0) {
			t.Errorf("IsNamespace(%q) is wrong", text)
		}
		if value := LabelValue(text); value == "" || len(validation.IsValidLabelValue(value)) > 0 {
			t.Errorf("%q gives the label value %q", text, value)
		}
		if len(validation.IsDNS1123Subdomain(text)) == 0 && Object(text) != text || text != "" && len(validation.IsValidLabelValue(text)) == 0 && LabelValue(text) != text {
			t.Errorf("%q was valid, and is changed", text)
		}
	})
}
