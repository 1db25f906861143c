package repourl

import "testing"

func TestSame(t *testing.T) {
	const repo = "https://git.example.com/team/config.git"
	for url, want := range map[string]bool{
		"https://Git.Example.com/Team/Config":            true,
		"https://git.example.com:443/team/config.git/":   true,
		"git@git.example.com:team/config.git":            true,
		"ssh://git@git.example.com:2222/team/config.git": true,
		"https://git.example.com/team/config2.git":       false,
		"https://git.example.com:8443/team/config.git":   false,
		"https://other.example.com/team/config.git":      false,
	} {
		if Same(repo, url) != want {
			t.Errorf("Same(%q) is not %t", url, want)
		}
	}
}

func TestCredentials(t *testing.T) {
	for url, want := range map[string]string{
		"https://me:secret@host/r":                "https://host/r",
		"https://token@host/r":                    "https://host/r",
		"https://me:se/cr@et@host/r":              "https://host/r",
		"ssh://git:secret@host/r":                 "ssh://host/r",
		"https://me:1ab/cd@host/r":                "https://host/r",
		"robot:secret@registry.example.com/r":     "registry.example.com/r",
		"https://host/v.yaml?private_token=x&a=b": "https://host/v.yaml?private_token=&a=b",
		"ssh:*git@example.com/r":                  "ssh:*git@example.com/r",
		"nginx:1.28@sha256:00":                    "nginx:1.28@sha256:00",
		"oci://[::1]:5000/r@sha256:00":            "oci://[::1]:5000/r@sha256:00",
		"ssh://git@host/r":                        "ssh://git@host/r",
		"git@host:r":                              "git@host:r",
		"oci://host:5000/r@sha256:00":             "oci://host:5000/r@sha256:00",
		"https://org@dev.azure.com/org/p/r":       "https://org@dev.azure.com/org/p/r",
		"https://token@dev.azure.com/org/p/r":     "https://dev.azure.com/org/p/r",
		"https://me@bitbucket.org/team/r":         "https://me@bitbucket.org/team/r",
	} {
		if got := WithoutCredentials(url); got != want || HasCredentials(url) != (url != want) || len(Redact(url)) != len(url) {
			t.Errorf("%q gives %q and %q, want %q", url, got, Redact(url), want)
		}
	}
}
