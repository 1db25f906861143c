package edit

import (
	"encoding/json"
	"math/rand/v2"
	"testing"

	"github.com/argocd-fanout/argocd-fanout/internal/core/expand"
)

func TestAnEditOfItsOwnFilesEqualsOneOfAllFiles(t *testing.T) {
	describe := func(o *Outcome) string {
		contents := map[string]string{}
		for _, file := range o.Files {
			contents[file.Path] = string(file.New)
		}
		encoded, err := json.Marshal([]any{contents, o.Effect, o.Notes, o.Findings.Records(), o.Steps, len(o.Objects)})
		if err != nil {
			t.Fatal(err)
		}
		return string(encoded)
	}
	narrowed := 0
	for seed := range uint64(300) {
		d := dice{rand.New(rand.NewPCG(seed, 9))}
		repo := Repo{FS: d.repo(), Options: testOptions}
		e := d.trial(expand.Run(repo.FS, testOptions, expand.Scope{Details: true})).edit
		s := newSession(repo)
		s.mayNarrow = true
		got, err := s.plan(e)
		if err != nil || s.narrowed == nil {
			continue
		}
		narrowed++
		if want, err := newSession(repo).plan(e); err != nil {
			t.Errorf("seed %d: %#v passes, and on all files gives: %v", seed, e, err)
		} else if describe(got) != describe(want) {
			t.Errorf("seed %d: %#v gives\n%s\nand on all files\n%s", seed, e, describe(got), describe(want))
		}
	}
	if narrowed < 50 {
		t.Errorf("only %d edits were narrowed", narrowed)
	}
}
