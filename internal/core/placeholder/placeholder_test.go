package placeholder

import "testing"

func FuzzEscapedTextComesBack(f *testing.F) {
	for _, seed := range []string{"", "{{app}}", `\{{app}}`, `\\{{ x }} {{vars.a}}`, "{{{cluster}}}", "{{ {{app}} }}", "{{ open", `\{{`, "}}{{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, foreign := range []bool{false, true} {
			if got := Fill(Escape(text, foreign), foreign, func(string) string { return "FILLED" }); got != text {
				t.Errorf("foreign %t: %q came back as %q", foreign, text, got)
			}
		}
	})
}
