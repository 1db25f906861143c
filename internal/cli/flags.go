package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/checkout"
	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	options []string
}

// addChoice adds such a flag. The first option is the default, and may be "" for none.
func addChoice(cmd *cobra.Command, name, shorthand, usage string, options ...string) *choice {
	c := &choice{value: options[0],
		options: slices.DeleteFunc(slices.Clone(options), func(o string) bool { return o == "" })}
	cmd.Flags().VarP(c, name, shorthand, usage)
	offerWords(cmd, name, c.options...)
	return c
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.options, "|") }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.options, value) {
		return fmt.Errorf("choose from %s", strings.Join(c.options, ", "))
	}
	c.value = value
	return nil
}

// parameterFlag gathers a flag's uses into the form that a root Application would hold.
type parameterFlag struct {
	parameter *params.Parameter
	value     params.Value
	given     bool
}

func (f *parameterFlag) String() string { return "" }

func (f *parameterFlag) Type() string {
	if f.parameter.IsToggle() {
		return "bool"
	}
	return f.parameter.Metavar
}

func (f *parameterFlag) Set(text string) error {
	f.value.Name, f.given = f.parameter.Name, true
	switch f.parameter.Shape() {
	case "array":
		f.value.Array = append(f.value.Array, params.SplitList(text)...)
	case "map":
		return pairsFlag{&f.value.Map}.Set(text)
	default:
		if _, err := strconv.ParseBool(text); err != nil && f.parameter.IsToggle() {
			return errors.New("write true or false")
		}
		f.value.String = &text
	}
	return nil
}

// repoFlags say how to read a checkout: the plugin's parameters, and what Argo CD's environment would tell.
type repoFlags struct {
	parameters []*parameterFlag
	given      checkout.Request
	// local and finish are for a command that is overAllRepos.
	local  bool
	finish func(*checkout.Checkout, error) error
}

// addRepoFlags adds them to a command, without the parameters named in except and the flags that it has already.
func addRepoFlags(cmd *cobra.Command, except ...string) *repoFlags {
	f, flags := &repoFlags{finish: func(_ *checkout.Checkout, err error) error { return err }}, cmd.Flags()
	defer func() { f.given.Fetching = addCacheFlags(cmd) }() // for the fleet's repo, and those that it lists
	defer groupFlags(cmd, rootGroup)()
	flags.SortFlags = false
	flags.StringVar(&f.given.RepoURL, "repo-url", "", "The config repo's `URL`. Default: the origin remote.")
	if flags.Lookup("revision") == nil {
		flags.StringVar(&f.given.Revision, "revision", "",
			"The `REVISION` that the working tree stands for. Default: as the fleet lists it, else main, else master.")
	}
	flags.StringVar(&f.given.RootFile, "root", "",
		"Take the URL, revision and parameters from the root Application in `FILE`. Flags win.")
	flags.StringVar(&f.given.RootName, "root-name", "",
		"The root Application's `NAME`; picks one of several in --root.")
	for i := range params.All {
		p := &params.All[i]
		if p.Name == params.Dir || slices.Contains(except, p.Name) || flags.Lookup(p.Name) != nil {
			continue
		}
		value := &parameterFlag{parameter: p}
		if flag := flags.VarPF(value, p.Name, "", p.Doc); p.IsToggle() {
			flag.NoOptDefVal = "true"
		}
		if title := groupOfParameter(p); title != "" {
			setGroup(cmd, p.Name, title)
		}
		f.parameters = append(f.parameters, value)
	}
	f.addCompletions(cmd)
	return f
}

func groupOfParameter(p *params.Parameter) string {
	switch {
	case slices.Contains([]string{"app", "cluster", "selector", "team", "zone", "kinds"}, p.Name):
		return "Filters"
	case strings.HasPrefix(p.Name, "allow-") && !p.IsToggle():
		return policyGroup
	}
	return ""
}

// searching lets the command start anywhere in the checkout. It is for those that do not stand in for a root.
func (f *repoFlags) searching() *repoFlags {
	f.given.Search = true
	return f
}

// request is for the checkout that holds dir.
func (f *repoFlags) request(dir string) checkout.Request {
	request := f.given
	request.Dir, request.AllRepos = dir, request.AllRepos && !f.local
	for _, p := range f.parameters {
		if p.given {
			request.Parameters = append(request.Parameters, p.value)
		}
	}
	return request
}

// checkoutRun is a command's work on an open checkout.
type checkoutRun func(ctx context.Context, repo *checkout.Checkout, args []string) error

// run makes a RunE that opens the checkout at the optional argument DIR, which has this index.
func (f *repoFlags) run(dirIndex int, run checkoutRun) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		repo, err := checkout.Open(cmd.Context(), f.request(optionalArg(args, dirIndex)))
		if err != nil {
			return err
		}
		defer repo.Close()
		return f.finish(repo, run(cmd.Context(), repo, args))
	}
}

// optionalArg is args[i], or "".
func optionalArg(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

func completeFolders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}
