package text

import "testing"

func TestCuttingKeepsCharactersWhole(t *testing.T) {
	for _, c := range [][2]string{
		{Cut("äöü", 3), "äöü"}, {Cut("äöüß", 3), "äöü…"},
		{CutMiddle("äöüß", 4), "äöüß"}, {CutMiddle("äöüße", 4), "ä…ße"},
		{CutBytes("äö", 4), "äö"}, {CutBytes("äö", 3), "ä …"},
		{Some([]string{"a", "b"}, 1), "a, b"}, {Some([]string{"a", "b", "c"}, 1), "a and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
