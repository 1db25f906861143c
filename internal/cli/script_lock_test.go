package cli

import (
	"os"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// commitAll is the script command "commit SUBJECT".
func commitAll(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "add", "--all", "--", ".", ":!.home", ":!.tmp"))
	ts.Check(ts.Exec("git", "commit", "--quiet", "--message", args[0]))
}

// replaceText is the script command "replace FILE OLD NEW". The file must have the old text.
func replaceText(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s lacks %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// capture is the script command "capture NAME PATTERN": it sets a variable to the pattern's group in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("the output lacks %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// wantRunning is the script command "runs CLUSTER TEXT": the workloads that the cluster gets must have the text.
func wantRunning(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("argocd-fanout", "template", "--offline", "--cluster", args[0]))
	if !strings.Contains(ts.ReadFile("stdout"), args[1]) {
		ts.Fatalf("%s does not run %q", args[0], args[1])
	}
}
