package cli

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "write each script's expected files again")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"argocd-fanout": func() {
			os.Exit(Main(context.Background(), os.Args[1:], Streams{os.Stdin, os.Stdout, os.Stderr}, "v1.2.3"))
		},
	})
}

func TestScripts(t *testing.T) {
	// A command that fetches must not look up a script's made-up hosts.
	noNetwork := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(noNetwork.Close)
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", env.WorkDir+"/.home")
			env.Setenv("KUBECONFIG", env.WorkDir+"/.home/kubeconfig")
			env.Setenv("ARGOCD_CONFIG_DIR", env.WorkDir+"/.home/argocd")
			env.Setenv("ARGOCD_SERVER", "")
			env.Setenv("ARGOCD_AUTH_TOKEN", "")
			env.Setenv("HTTPS_PROXY", noNetwork.URL)
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Setenv("GIT_ALLOW_PROTOCOL", "file") // a script's own git commands must not go to its made-up origin
			for _, role := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+role+"_NAME", "test")
				env.Setenv("GIT_"+role+"_EMAIL", "test@example.com")
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"checkout": makeCheckout, "gitserver": serveGit, "status": wantStatus, "harmless": wantHarmless,
			"commit": commitAll, "replace": replaceText, "capture": capture, "runs": wantRunning,
			"deployed": saveDeployed, "agreement": wantAgreement, "answers": serveAnswers,
		},
	})
}

// makeCheckout is the script command "checkout": it makes the working directory a git repo on main, with an origin.
func makeCheckout(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(ts.Exec("git", "init", "--quiet", "--initial-branch=main"))
	ts.Check(ts.Exec("git", "remote", "add", "origin", "https://git.example.com/config.git"))
}

// wantStatus is the script command "status N PROGRAM ARG…": it runs the program and checks its exit status.
func wantStatus(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

// wantHarmless is the script command "harmless ARG…": it runs argocd-fanout in each of the command's
// output formats, and checks that it prints something, and no control character.
func wantHarmless(ts *testscript.TestScript, _ bool, args []string) {
	command, _, err := newRootCommand(newConsole(Streams{}, "")).Find(args)
	ts.Check(err)
	runs := [][]string{args}
	if output := command.Flags().Lookup("output"); output != nil {
		for _, format := range output.Value.(*choice).options[1:] {
			runs = append(runs, append(slices.Clone(args), "-o", format))
		}
	}
	for _, run := range runs {
		if err := ts.Exec("argocd-fanout", run...); err != nil && !strings.Contains(ts.ReadFile("stderr"), "refused:") {
			ts.Fatalf("%q: %v", run, err)
		}
		printed := ts.ReadFile("stdout") + ts.ReadFile("stderr")
		if printed == "" || strings.ContainsFunc(printed, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }) {
			ts.Fatalf("%q printed %q", run, printed)
		}
	}
}
