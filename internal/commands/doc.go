// Package commands holds the tests that span several commands. Each command is a package below it.
package commands
