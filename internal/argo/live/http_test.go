package live

import (
	"net"
	"net/url"
	"os"
	"syscall"
	"testing"
)

func TestResetReadsTheSameAtEachTry(t *testing.T) {
	const reset = "127.0.0.1:8080 is out of reach: read: connection reset by peer"
	for scheme, want := range map[string]string{
		"http":  reset,
		"https": reset + "; if it speaks plain HTTP, write http:// before it",
	} {
		e := endpoint{base: &url.URL{Scheme: scheme, Host: "127.0.0.1:8080"}}
		got := e.unanswered(&url.Error{Err: &net.OpError{
			Op: "read", Net: "tcp", Source: &net.TCPAddr{Port: 38492}, Err: os.NewSyscallError("read", syscall.ECONNRESET),
		}})
		if got.Error() != want {
			t.Errorf("%s: got %q, want %q", scheme, got, want)
		}
	}
}
