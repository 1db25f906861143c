package text

import (
	"slices"
	"strings"
)

// CutWord splits a name around a whole word, so that "dev" is seen in "api-dev" and not in "device".
// It seeks the word at the end first. The two parts keep their dashes.
func CutWord(name, word string) (before, after string, found bool) {
	if at := len(name) - len(word); at >= 0 && standsAt(name, word, at) {
		return name[:at], "", true
	}
	for at := range len(name) {
		if standsAt(name, word, at) {
			return name[:at], name[at+len(word):], true
		}
	}
	return name, "", false
}

// JoinWords makes one name of the parts that CutWord left.
func JoinWords(before, after string) string {
	return strings.Trim(strings.TrimRight(before, "-.")+after, "-.")
}

// Swap is a word and what replaces it.
type Swap struct{ Word, With string }

// ReplaceWords swaps whole words in one pass, the earlier swap winning. Text from {{ to }} stays,
// and so does a word after a backslash, which would escape a placeholder.
func ReplaceWords(text string, swaps ...Swap) string {
	var replaced strings.Builder
	for at := 0; at < len(text); {
		length, with := 1, text[at:at+1]
		stands := func(s Swap) bool { return standsAt(text, s.Word, at) }
		if strings.HasPrefix(text[at:], "{{") {
			_, after, _ := strings.Cut(text[at:], "}}")
			with = text[at : len(text)-len(after)]
			length = len(with)
		} else if i := slices.IndexFunc(swaps, stands); i >= 0 && !strings.HasSuffix(text[:at], `\`) {
			length, with = len(swaps[i].Word), swaps[i].With
		}
		replaced.WriteString(with)
		at += length
	}
	return replaced.String()
}

// CommonEnds gives what all texts start with and what they end with, cut back to where a word ends.
// At least one byte of each text lies between the two, unless the text is empty.
func CommonEnds(texts []string, inWord func(byte) bool) (prefix, suffix string) {
	prefix, suffix = texts[0], texts[0]
	shortest := len(texts[0])
	for _, text := range texts {
		shortest = min(shortest, len(text))
	}
	fits := func(has func(string, string) bool, affix string) bool {
		return !slices.ContainsFunc(texts, func(text string) bool { return !has(text, affix) })
	}
	prefix = prefix[:max(0, shortest-1)]
	for prefix != "" && (inWord(prefix[len(prefix)-1]) || !fits(strings.HasPrefix, prefix)) {
		prefix = prefix[:len(prefix)-1]
	}
	suffix = suffix[len(suffix)-max(0, shortest-len(prefix)-1):]
	for suffix != "" && (inWord(suffix[0]) || !fits(strings.HasSuffix, suffix)) {
		suffix = suffix[1:]
	}
	return prefix, suffix
}

func standsAt(text, word string, at int) bool {
	end := at + len(word)
	return word != "" && strings.HasPrefix(text[at:], word) &&
		(at == 0 || !isWordByte(text[at-1])) && (end == len(text) || !isWordByte(text[end]))
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c >= 0x80
}
