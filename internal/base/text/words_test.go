package text

import "testing"

func TestCutWord(t *testing.T) {
	for name, want := range map[string][2]string{
		"api-dev":        {"api-", ""},
		"dev-api":        {"", "-api"},
		"dev-tools-dev":  {"dev-tools-", ""},
		"addon-dev-cert": {"addon-", "-cert"},
		"device-abdev":   {"device-abdev", ""},
	} {
		if before, after, _ := CutWord(name, "dev"); [2]string{before, after} != want {
			t.Errorf("CutWord(%q) = %q, %q, want %q", name, before, after, want)
		}
	}
}

func TestReplace(t *testing.T) {
	got := ReplaceWords(`dev-eu/dev/device/\dev/{{ dev }}/{{ dev`, Swap{"dev-eu", "C"}, Swap{"dev", "E"}, Swap{"", "never"})
	if want := `C/E/device/\dev/{{ dev }}/{{ dev`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCommon(t *testing.T) {
	inWord := func(c byte) bool { return c != '-' }
	for _, c := range [][4]string{
		{"shop-api-web", "shop-app-web", "shop-", "-web"},
		{"a-b", "a-b-b", "a-", ""},
		{"x", "", "", ""},
	} {
		if prefix, suffix := CommonEnds(c[:2], inWord); prefix != c[2] || suffix != c[3] {
			t.Errorf("CommonEnds(%q) = %q, %q, want %q", c[:2], prefix, suffix, c[2:])
		}
	}
}
