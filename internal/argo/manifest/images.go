package manifest

import (
	"maps"
	"slices"
	"strings"
)

// Container is one that an object runs.
type Container struct{ Name, Image string }

// Containers finds those of every pod template in the object, whatever its kind, and an operator's spec.image.
func (r Resource) Containers() []Container {
	var found []Container
	if image := r.child("spec").text("image"); image != "" {
		found = append(found, Container{Image: image})
	}
	return appendContainers(found, "", map[string]any(r))
}

func appendContainers(found []Container, key string, value any) []Container {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = appendContainers(found, key, item)
		}
	case map[string]any:
		image := Resource(value).text("image")
		if image != "" && (key == "containers" || key == "container" || strings.HasSuffix(key, "Containers")) {
			return append(found, Container{Resource(value).text("name"), image})
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			found = appendContainers(found, key, value[key])
		}
	}
	return found
}
