package inputs

import (
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/repo/repofs"
)

// MeaningOfValues is equal for two values files that differ only in comments and layout.
func MeaningOfValues(text []byte) string {
	if meaning, isValid := meaningOf(text); isValid {
		return strings.TrimRight(meaning, "\n")
	}
	return string(text)
}

// EachValuesFile calls use for each file that is read as Helm's values, in the order in which they are merged.
func (s Set) EachValuesFile(use func(files *repofs.FS, name string)) {
	for _, input := range s.Inputs {
		for _, file := range input.files {
			if file.isValues {
				use(input.Files, file.path)
			}
		}
	}
}

// Sums lists each file that counts, as its path and its sum. Unlike the digest, it tells which file has which content.
func (i *Input) Sums() (sums []string) {
	for _, file := range i.files {
		sums = append(sums, file.path+"\x00"+file.sum)
	}
	return sums
}
