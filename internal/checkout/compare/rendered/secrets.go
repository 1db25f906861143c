package rendered

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/argocd-fanout/argocd-fanout/internal/argo/manifest"
)

const (
	hiddenMark  = "(hidden)"
	changedMark = "(hidden, changed)"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// hideSecrets returns copies without the content of any Secret, be it the object, one inside it or one written as text.
// A mark says whether a value differs, and nothing of its length or content.
func hideSecrets(before, after any) (old, current any) {
	seen := secrets{}
	old = seen.hideIn(before, "", true)
	return old, seen.hideIn(after, "", true)
}

// secrets holds the earlier side's values by their place.
type secrets map[string]any

// hideIn looks for Secrets. With kindImplied, an object that names no kind is one, as in a SecretList.
func (s secrets) hideIn(value any, place string, kindImplied bool) any {
	switch value := value.(type) {
	case string:
		if holdsSecret(value) {
			return s.hide(value, place)
		}
	case []any:
		hidden := make([]any, len(value))
		for i, item := range value {
			hidden[i] = s.hideIn(item, fmt.Sprint(place, "/", i), kindImplied)
		}
		return hidden
	case map[string]any:
		kind := manifest.Resource(value).Kind()
		if strings.EqualFold(kind, "Secret") || kind == "" && kindImplied {
			return mapMembers(value, place, s.secretMember)
		}
		return mapMembers(value, place, func(key string, item any, place string) any {
			if key == lastApplied {
				return s.hide(item, place)
			}
			return s.hideIn(item, place, kind == "SecretList" && key == "items")
		})
	}
	return value
}

var secretKind, secretData = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bkind\W{1,8}Secret\b`)
}),
	sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)\b(string)?data["'\\]*:`) })

func holdsSecret(content string) bool {
	return strings.Contains(content, "Secret") && secretKind().MatchString(content) && secretData().MatchString(content)
}

// secretMember shows only what is known to be no content, since a slip can put that under any key.
func (s secrets) secretMember(key string, value any, place string) any {
	members, isMap := value.(map[string]any)
	switch {
	case isMap && key == "metadata":
		return mapMembers(members, place, s.metadataMember)
	case isMap && (key == "data" || key == "stringData"):
		return mapMembers(members, place, func(_ string, value any, place string) any { return s.hide(value, place) })
	case !isMap && slices.Contains([]string{"apiVersion", "kind", "type", "immutable"}, key):
		return value
	}
	return s.hide(value, place)
}

func (s secrets) metadataMember(key string, value any, place string) any {
	if slices.Contains([]string{"name", "generateName", "namespace", "labels", "finalizers", "ownerReferences"}, key) {
		return value
	}
	annotations, isMap := value.(map[string]any)
	if !isMap || key != "annotations" {
		return s.hide(value, place)
	}
	// Some tools keep a copy of the object, or a checksum of its content, in an annotation.
	return mapMembers(annotations, place, func(key string, value any, place string) any {
		if strings.HasPrefix(key, "argocd.argoproj.io/") || strings.HasPrefix(key, "helm.sh/") {
			return value
		}
		return s.hide(value, place)
	})
}

func mapMembers(
	object map[string]any, place string, change func(key string, value any, place string) any,
) map[string]any {
	changed := make(map[string]any, len(object))
	for key, value := range object {
		changed[key] = change(key, value, fmt.Sprintf("%s/%q", place, key))
	}
	return changed
}

func (s secrets) hide(value any, place string) any {
	if earlier, seen := s[place]; seen && !reflect.DeepEqual(earlier, value) {
		return changedMark
	}
	s[place] = value
	return hiddenMark
}
