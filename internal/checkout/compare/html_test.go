package compare

import (
	"strings"
	"testing"
)

func TestThePageHoldsNoMarkupOrControlCharacterOfAFile(t *testing.T) {
	var out strings.Builder
	report := compareFiles(t, events(), events(`"annotations": {"note": "<b>\u001b[31m"}`))
	if err := report.WriteHTML(&out); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "&lt;b&gt;\ufffd[31m") || strings.Contains(out.String(), "\x1b") {
		t.Error(out.String())
	}
}
