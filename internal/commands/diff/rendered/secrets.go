package rendered

import (
	"fmt"
	"reflect"
)

const (
	hiddenMark  = "(hidden)"
	changedMark = "(hidden, changed)"
	lastApplied = "kubectl.kubernetes.io/last-applied-configuration"
)

// hideSecrets returns copies without the data of any Secret, be it the object or one inside it.
// A mark says whether a value differs, and nothing of its length or content.
func hideSecrets(before, after any) (old, current any) {
	seen := secrets{}
	old = seen.hideIn(before, "")
	return old, seen.hideIn(after, "")
}

// secrets holds the earlier side's values by their place.
type secrets map[string]any

func (s secrets) hideIn(value any, place string) any {
	switch value := value.(type) {
	case []any:
		hidden := make([]any, len(value))
		for i, item := range value {
			hidden[i] = s.hideIn(item, fmt.Sprint(place, "/", i))
		}
		return hidden
	case map[string]any:
		hidden := make(map[string]any, len(value))
		isSecret := value["kind"] == "Secret" || place == "" && value["kind"] == nil // the items of a SecretList need name no kind
		for key, item := range value {
			if below := fmt.Sprintf("%s/%q", place, key); key == lastApplied || isSecret && (key == "data" || key == "stringData") {
				hidden[key] = s.hide(item, below, true)
			} else {
				hidden[key] = s.hideIn(item, below)
			}
		}
		return hidden
	}
	return value
}

func (s secrets) hide(value any, place string, keepKeys bool) any {
	if data, isMap := value.(map[string]any); isMap && keepKeys {
		hidden := make(map[string]any, len(data))
		for key, item := range data {
			hidden[key] = s.hide(item, fmt.Sprintf("%s/%q", place, key), false)
		}
		return hidden
	}
	if earlier, seen := s[place]; seen && !reflect.DeepEqual(earlier, value) {
		return changedMark
	}
	s[place] = value
	return hiddenMark
}
