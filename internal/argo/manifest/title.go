package manifest

import "strings"

// Title names an object for people.
func Title(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}
