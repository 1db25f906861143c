package diag

import "fmt"

// UsageError is a command line that cannot be right, whatever the files hold.
type UsageError struct{ error }

// Usagef makes a UsageError.
func Usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }
