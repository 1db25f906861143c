package kustomize

import (
	"slices"
	"strconv"
	"strings"
)

// BuildOptions are the flags that Argo CD gives to "kustomize build".
type BuildOptions string

// value gives that of a flag's last use, written with "=" or a space. It is "true" for a flag that stands alone.
func (o BuildOptions) value(flag string) string {
	words := strings.Fields(strings.ReplaceAll(string(o), "=", " "))
	for i, word := range slices.Backward(words) {
		switch {
		case word != flag:
		case i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			return words[i+1]
		default:
			return "true"
		}
	}
	return ""
}

// EnableHelm reports whether a kustomization may have helmCharts.
func (o BuildOptions) EnableHelm() bool {
	enabled, _ := strconv.ParseBool(o.value("--enable-helm"))
	return enabled
}

// readAnywhere reports whether a kustomization may read files from outside its folder.
func (o BuildOptions) readAnywhere() bool {
	restrictor := o.value("--load-restrictor")
	return restrictor == "LoadRestrictionsNone" || restrictor == "none"
}
