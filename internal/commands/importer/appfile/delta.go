package appfile

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
)

// delta gives the least that a later layer must say to turn under into wanted, or nil for nothing.
func delta(key string, under, wanted *jsondoc.Node) *jsondoc.Node {
	switch {
	case same(under, wanted), wanted == nil && under.Is(jsondoc.Null):
		return nil
	case wanted == nil:
		return &jsondoc.Node{Kind: jsondoc.Null}
	case under == nil || under.Kind != wanted.Kind || isWhole(key):
		return wanted
	case key == "syncOptions":
		return optionsDelta(under, wanted)
	case key == "helm.parameters":
		return missingItems(under, wanted)
	case !wanted.Is(jsondoc.Object):
		return wanted
	}
	var changes *jsondoc.Node
	for _, name := range keysOf([]*jsondoc.Node{under, wanted}) {
		changes = changes.With(name, delta(childKey(key, name), under.Raw(name), wanted.Raw(name)))
	}
	return changes
}

func missingItems(from, wanted *jsondoc.Node) *jsondoc.Node {
	var missing []*jsondoc.Node
	for _, item := range wanted.All() {
		if !holds(from, item) {
			missing = append(missing, item)
		}
	}
	if missing == nil {
		return nil
	}
	return jsondoc.NewArray(missing...)
}

// optionsDelta uses the map form when an option must go, since a list can only add.
func optionsDelta(under, wanted *jsondoc.Node) *jsondoc.Node {
	added, surplus := missingItems(under, wanted), missingItems(wanted, under)
	if surplus == nil {
		return added
	}
	var options *jsondoc.Node
	for _, option := range surplus.Strings() {
		name, _, _ := strings.Cut(option, "=")
		options = options.With(name, &jsondoc.Node{Kind: jsondoc.Null})
	}
	for _, option := range added.Strings() {
		name, value, _ := strings.Cut(option, "=")
		options = options.With(name, jsondoc.NewString(value))
	}
	return options
}
