// Package serve is the ApplicationSet plugin generator: it expands a remote repo's app files over HTTP.
package serve

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/argocd-fanout/argocd-fanout/internal/core/params"
)

// Settings are what the operator chose.
type Settings struct {
	// Address is where to listen, unless the command line says otherwise.
	Address string

	authToken, patToken token
	patHosts            []string
	allowedRepos        allowList
	timeout             time.Duration
	maxFetches          int
	memoryBytes         int64
	diskBytes           int64
	cacheDir            string
	// inheritedConfig counts the operator's own GIT_CONFIG_KEY_n, after which ours go.
	inheritedConfig int
}

// ReadSettings reads the environment, and reports every setting that cannot be used.
func ReadSettings(getenv func(string) string) (*Settings, error) {
	env := environment{getenv: getenv}
	s := &Settings{
		Address:         ":" + strconv.Itoa(env.number("PORT", 8080, 0, 65535)),
		authToken:       env.token("AUTH_TOKEN", true),
		patToken:        env.token("PAT_TOKEN", false),
		patHosts:        env.hosts("PAT_HOSTS", "github.com"),
		timeout:         time.Duration(env.number("TIMEOUT_SECONDS", 25, 1, 3600)) * time.Second,
		maxFetches:      env.number("MAX_FETCHES", 8, 1, 1024),
		memoryBytes:     int64(env.number("CACHE_MEMORY_MIB", 64, 0, 1<<20)) << 20,
		diskBytes:       int64(env.number("CACHE_DISK_MIB", 1024, 1, 1<<20)) << 20,
		cacheDir:        getenv("CACHE_DIR"),
		inheritedConfig: env.number("GIT_CONFIG_COUNT", 0, 0, 1<<20),
	}
	var err error
	s.allowedRepos, err = parseAllowList(getenv("ALLOWED_REPOS"))
	return s, errors.Join(append(env.faults, err)...)
}

type environment struct {
	getenv func(string) string
	faults []error
}

func (e *environment) number(name string, fallback, least, most int) int {
	text := strings.TrimSpace(e.getenv(name))
	if text == "" {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least || n > most {
		e.faults = append(e.faults, fmt.Errorf("%s is %q; give a whole number from %d to %d", name, text, least, most))
	}
	return n
}

func (e *environment) token(name string, required bool) token {
	t := token{name: name, fixed: e.getenv(name), file: e.getenv(name + "_FILE"), required: required}
	if t.fixed != "" && t.file != "" {
		e.faults = append(e.faults, fmt.Errorf("%s and %[1]s_FILE are both set; keep one", name))
	} else if _, err := t.read(); err != nil {
		e.faults = append(e.faults, err)
	}
	return t
}

func (e *environment) hosts(name, fallback string) []string {
	hosts := params.SplitList(cmp.Or(e.getenv(name), fallback))
	for i, host := range hosts {
		if strings.ContainsAny(host, "/*@ ") {
			e.faults = append(e.faults,
				fmt.Errorf("%s: entry %d is no host; write HOST or HOST:PORT, with commas between and no globs", name,
					i+1))
		}
		hosts[i] = httpsHost(host)
	}
	return hosts
}
