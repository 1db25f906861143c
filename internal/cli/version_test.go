package cli

import (
	"runtime/debug"
	"testing"
)

func TestABuildFromACloneNamesItsCommit(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for want, settings := range map[string][]debug.BuildSetting{
		"v1.2.3":                       nil,
		"v1.2.3 (commit 0123456789ab)": {{Key: "vcs.revision", Value: commit}, {Key: "vcs.modified", Value: "false"}},
		"v1.2.3 (commit 0123456789ab, with changes)": {{Key: "vcs.revision", Value: commit}, {Key: "vcs.modified", Value: "true"}},
	} {
		if got := versionOfBuild(&debug.BuildInfo{Main: debug.Module{Version: "v1.2.3"}, Settings: settings}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
