package rendered

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	randomMark        = "(random)"
	changedRandomMark = "(random, changed)"
	pemStart          = "-----BEGIN "
	pemEnd            = "-----END "
)

// samples is a value as two renders of one side gave it. What differs between them is random.
type samples[T comparable] [2]T

// masker marks the randomness in two sides, so that they differ only where the change made them.
type masker struct{ count int }

func (s *masker) value(before, after samples[any]) (old, current any) {
	if b, a, ok := both[map[string]any](before, after); ok && sameKeys(b) && sameKeys(a) {
		return s.object(b, a)
	}
	if b, a, ok := both[[]any](before, after); ok && len(b[0]) == len(b[1]) && len(a[0]) == len(a[1]) {
		return s.list(b, a)
	}
	if b, a, ok := both[string](before, after); ok {
		return s.text(b, a)
	}
	oldIsSteady, currentIsSteady := reflect.DeepEqual(before[0], before[1]), reflect.DeepEqual(after[0], after[1])
	if oldIsSteady && currentIsSteady {
		return before[0], after[0]
	}
	s.count++
	if overlap(before, after) {
		return randomMark, randomMark
	}
	return steady(before), steady(after)
}

// both converts all four samples, if they are of one type.
func both[T any](before, after samples[any]) (b, a [2]T, ok bool) {
	var is [4]bool
	b[0], is[0] = before[0].(T)
	b[1], is[1] = before[1].(T)
	a[0], is[2] = after[0].(T)
	a[1], is[3] = after[1].(T)
	return b, a, is == [4]bool{true, true, true, true}
}

func overlap[T comparable](before, after samples[T]) bool {
	return slices.ContainsFunc(before[:], func(old T) bool {
		return reflect.DeepEqual(old, after[0]) || reflect.DeepEqual(old, after[1])
	})
}

func sameKeys(m [2]map[string]any) bool {
	return maps.EqualFunc(m[0], m[1], func(any, any) bool { return true })
}

// steady marks what is random in a value that the other side has no counterpart for.
func steady(value samples[any]) any {
	if reflect.DeepEqual(value[0], value[1]) {
		return value[0]
	}
	if texts, _, ok := both[string](value, value); ok {
		text, _ := steadyText(texts)
		return text
	}
	marked, _ := new(masker).value(value, value)
	return marked
}

func (s *masker) object(before, after [2]map[string]any) (old, current map[string]any) {
	old, current = map[string]any{}, map[string]any{}
	at := func(side [2]map[string]any, key string) samples[any] { return samples[any]{side[0][key], side[1][key]} }
	for key := range before[0] {
		if _, shared := after[0][key]; shared {
			old[key], current[key] = s.value(at(before, key), at(after, key))
		} else {
			old[key] = steady(at(before, key))
		}
	}
	for key := range after[0] {
		if _, shared := before[0][key]; !shared {
			current[key] = steady(at(after, key))
		}
	}
	return old, current
}

func (s *masker) list(before, after [2][]any) (old, current []any) {
	old, current = make([]any, len(before[0])), make([]any, len(after[0]))
	at := func(side [2][]any, i int) samples[any] { return samples[any]{side[0][i], side[1][i]} }
	for i := range max(len(old), len(current)) {
		switch {
		case i >= len(old):
			current[i] = steady(at(after, i))
		case i >= len(current):
			old[i] = steady(at(before, i))
		default:
			old[i], current[i] = s.value(at(before, i), at(after, i))
		}
	}
	return old, current
}

func (s *masker) text(before, after samples[string]) (old, current string) {
	if before[0] == before[1] && after[0] == after[1] {
		return before[0], after[0]
	}
	s.count++
	old, oldPattern := steadyText(before)
	current, currentPattern := steadyText(after)
	if before[0] == before[1] && overlap(before, after) {
		return current, current
	}
	// Two random texts can agree in a part by chance, so that their marks differ in length. One then covers the other.
	bothRandom := before[0] != before[1] && after[0] != after[1]
	covered := bothRandom && (matches(oldPattern, after[0]) || matches(currentPattern, before[0]))
	switch {
	case overlap(before, after) || covered && !hideAChange(before, after):
		return old, old
	case old == current:
		return old, strings.Replace(current, randomMark, changedRandomMark, 1)
	}
	return old, current
}

func matches(pattern, text string) bool {
	matched, _ := regexp.MatchString(`\A`+pattern+`\z`, text) // a pattern that is too large matches nothing
	return matched
}

// steadyText marks the random part of each line, and gives a pattern for the texts that differ only there.
func steadyText(text samples[string]) (marked, pattern string) {
	first, second := linesOf(text[0]), linesOf(text[1])
	if len(first) != len(second) {
		first, second = text[:1], text[1:]
	}
	lines, patterns := make([]string, len(first)), make([]string, len(first))
	for i, line := range first {
		if lines[i], patterns[i] = line, regexp.QuoteMeta(line); line != second[i] {
			prefix, suffix := sharedEnds(line, second[i])
			anything := ".*"
			if strings.Contains(line+second[i], "\n") {
				anything = "(?s:.*)"
			}
			lines[i], patterns[i] = prefix+randomMark+suffix, regexp.QuoteMeta(prefix)+anything+regexp.QuoteMeta(suffix)
		}
	}
	return strings.Join(lines, "\n"), strings.Join(patterns, "\n")
}

// linesOf keeps a PEM block in one piece, since a key's length is random too.
func linesOf(text string) (lines []string) {
	inBlock := false
	for line := range strings.SplitSeq(text, "\n") {
		if inBlock {
			lines[len(lines)-1] += "\n" + line
		} else {
			lines = append(lines, line)
		}
		if start, end := strings.LastIndex(line, pemStart), strings.LastIndex(line, pemEnd); start != end {
			inBlock = start > end
		}
	}
	return lines
}

// startOfTimestamp matches the part of the time that two renders share, and the next run will not.
var startOfTimestamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{4}-\d\d-\d\d[ T][\d:.]*$`)
})

// sharedEnds returns the whole words with which two texts start and end alike. Base64 has none of the separators.
func sharedEnds(a, b string) (prefix, suffix string) {
	const separators = " \t\n\"',:;@&?-_."
	start := sharedStart(a, b)
	start = strings.LastIndexAny(a[:start], separators+"=") + 1 // at the end, "=" may be padding
	start -= len(startOfTimestamp().FindString(a[:start]))
	length := 0
	for length < min(len(a), len(b))-start && a[len(a)-1-length] == b[len(b)-1-length] {
		length++
	}
	if suffix = a[len(a)-length:]; strings.ContainsAny(suffix, separators) {
		return a[:start], suffix[strings.IndexAny(suffix, separators):]
	}
	return a[:start], ""
}
