package rendered

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// tooLongForChance is a number of characters in which random texts do not agree: for digits, once in 100 million.
const tooLongForChance = 8

// hideAChange looks for a change that the words of two random texts do not show: inside base64, or within a word.
func hideAChange(before, after samples[string]) bool {
	old, oldIsEncoded := decodeBase64(before)
	if current, isEncoded := decodeBase64(after); oldIsEncoded && isEncoded {
		old, current := new(masker).text(old, current)
		return old != current
	}
	if strings.Contains(before[0], pemStart) { // a key starts with its length, which has few outcomes
		return false
	}
	return ownStart(before, after)+ownStart(after, before) >= tooLongForChance ||
		ownStart(reversed(before), reversed(after))+ownStart(reversed(after), reversed(before)) >= tooLongForChance
}

// decodeBase64 gives the texts inside base64. Other bytes have no lines or words to compare.
func decodeBase64(encoded samples[string]) (texts samples[string], ok bool) {
	isBinary := func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) }
	for i := range encoded {
		data, err := base64.StdEncoding.DecodeString(encoded[i])
		texts[i] = string(data)
		if err != nil || !utf8.Valid(data) || strings.ContainsFunc(texts[i], isBinary) {
			return texts, false
		}
	}
	return texts, true
}

// ownStart counts how much further a side's renders agree with each other than with either of the other side's.
// For a clock that is nothing, since the sides are rendered in turns.
func ownStart(side, other samples[string]) int {
	return max(0, sharedStart(side[0], side[1])-max(sharedStart(side[0], other[0]), sharedStart(side[0], other[1])))
}

func sharedStart(a, b string) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func reversed(texts samples[string]) samples[string] {
	for i, text := range texts {
		data := []byte(text)
		slices.Reverse(data)
		texts[i] = string(data)
	}
	return texts
}
