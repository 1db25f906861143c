package text

import (
	"fmt"
	"io"
	"unicode/utf8"
)

// AppendSafeJSON appends JSON, with those control characters escaped that JSON itself would let stand.
// They can steer a terminal, and Argo CD reads our JSON with a YAML parser, which refuses them or takes them for line
// ends.
func AppendSafeJSON(dst, encoded []byte) []byte {
	for _, r := range string(encoded) {
		if 0x7f <= r && r <= 0x9f || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff {
			dst = fmt.Appendf(dst, `\u%04x`, r)
		} else {
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// SafeJSON passes what is written through AppendSafeJSON. Each write must hold whole characters, as an encoder's do.
type SafeJSON struct{ To io.Writer }

func (w SafeJSON) Write(encoded []byte) (int, error) {
	if _, err := w.To.Write(AppendSafeJSON(make([]byte, 0, len(encoded)), encoded)); err != nil {
		return 0, err
	}
	return len(encoded), nil
}
