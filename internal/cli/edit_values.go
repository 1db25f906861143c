package cli

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
)

// pairsFlag is a flag that takes KEY=VALUE, once for each pair. The value may hold anything, commas included.
type pairsFlag struct{ pairs *map[string]string }

func (pairsFlag) Type() string { return "KEY=VALUE" }

func (f pairsFlag) String() string {
	var all []string
	for key, value := range *f.pairs {
		all = append(all, key+"="+value)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func (f pairsFlag) Set(text string) error {
	key, value, found := strings.Cut(text, "=")
	if !found || key == "" {
		return errors.New("write it as KEY=VALUE")
	}
	if *f.pairs == nil {
		*f.pairs = map[string]string{}
	}
	(*f.pairs)[key] = value
	return nil
}

// checkTypedText refuses what a file could not hold, and the empty value that an unset shell variable leaves.
func checkTypedText(cmd *cobra.Command) (err error) {
	check := func(what, text string, mayBeEmpty bool) {
		if !utf8.ValidString(text) {
			err = diag.Usagef("%s is not UTF-8", what)
		} else if text == "" && !mayBeEmpty {
			err = diag.Usagef("%s is empty", what)
		}
	}
	for _, arg := range cmd.Flags().Args() {
		check("an argument", arg, false)
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		texts := []string{flag.Value.String()}
		if list, is := flag.Value.(pflag.SliceValue); is && len(list.GetSlice()) > 0 {
			texts = list.GetSlice()
		} else if is {
			texts = []string{""}
		}
		_, isParameter := flag.Value.(*parameterFlag)
		mayBeEmpty := isParameter || slices.Contains([]string{"match", "schema", "directory", "repo-map"}, flag.Name)
		for _, text := range texts {
			check("--"+flag.Name, text, mayBeEmpty)
		}
	})
	return err
}
