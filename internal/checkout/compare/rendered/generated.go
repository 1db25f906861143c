package rendered

import (
	"maps"
	"regexp"
	"sync"
)

// contentHash is what Kustomize's generators append to a name. It has these characters alone.
var contentHash = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-[2456789bcdfghkmt]{10}$`) })

// generator identifies a generated ConfigMap or Secret across changes of its content. It is "" for any other object.
func (o *object) generator() string {
	name, kind := o.first.Name(), o.first.Kind()
	if o.first.Group() != "" || kind != "ConfigMap" && kind != "Secret" || !contentHash().MatchString(name) {
		return ""
	}
	return o.scope() + "/" + contentHash().ReplaceAllString(name, "")
}

// renamed is a copy of an object under another name.
func renamed(object any, name string) any {
	content, _ := object.(map[string]any)
	metadata, _ := content["metadata"].(map[string]any)
	content, metadata = maps.Clone(content), maps.Clone(metadata)
	content["metadata"], metadata["name"] = metadata, name
	return content
}
