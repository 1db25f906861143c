package argo

import (
	"slices"
	"strconv"
	"strings"
)

// ValuePath leads to a Helm value. An index is a step of its own, such as "[0]". The empty path may be any.
type ValuePath []string

func (p ValuePath) String() string { return strings.ReplaceAll(strings.Join(p, "."), ".[", "[") }

// Overlaps reports whether one path is the other, or lies under it.
func (p ValuePath) Overlaps(other ValuePath) bool {
	shared := min(len(p), len(other))
	return slices.Equal(p[:shared], other[:shared])
}

// ParameterPaths lists the values that a Helm parameter may set. Argo CD joins name and value into one argument of
// --set, in which a comma starts another. It escapes a value's commas, but not in a {list} or after a backslash, and
// only once it has expanded variables.
func ParameterPaths(name, value string) (paths []ValuePath) {
	if name == "" {
		return nil
	}
	for _, assignment := range splitUnescaped(name, ',') {
		paths = append(paths, parsePath(splitUnescaped(assignment, '=')[0]))
	}
	if !strings.HasPrefix(value, "{") && !strings.Contains(value, `\,`) && !strings.Contains(value, "$") {
		return paths
	}
	// What follows a list's end needs no comma.
	for _, rest := range strings.Split(strings.ReplaceAll(value, "}", ","), ",")[1:] {
		switch key, _, assigns := strings.Cut(rest, "="); {
		case assigns && strings.Contains(key, "$"):
			paths = append(paths, ValuePath{})
		case assigns && key != "":
			paths = append(paths, parsePath(key))
		}
	}
	return paths
}

func parsePath(key string) (path ValuePath) {
	for _, dotted := range splitUnescaped(key, '.') {
		for i, step := range splitUnescaped(dotted, '[') {
			if i > 0 {
				index, _ := strconv.Atoi(strings.TrimSuffix(step, "]")) // Helm refuses any other
				path = append(path, "["+strconv.Itoa(index)+"]")
			} else {
				path = append(path, unescaper.Replace(step))
			}
		}
	}
	return path
}

var unescaper = strings.NewReplacer(`\\`, `\`, `\`, "")

func splitUnescaped(text string, separator byte) (parts []string) {
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case separator:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
