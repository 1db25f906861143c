package live

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"
)

// login is what the argocd program has saved about one server.
type login struct {
	token, rootPath string
	plainText       bool
}

// loginFile is where the argocd program looks, on every system.
func loginFile() string {
	if dir := os.Getenv("ARGOCD_CONFIG_DIR"); dir != "" {
		return filepath.Join(dir, "config")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	if _, err := os.Stat(filepath.Join(home, ".argocd")); err == nil {
		return filepath.Join(home, ".argocd", "config")
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "argocd", "config")
}

// readLogin finds the login for a host, so that no token goes to another server than its own.
func readLogin(host string) (found login, _ error) {
	data, err := os.ReadFile(loginFile())
	if errors.Is(err, fs.ErrNotExist) {
		return found, nil
	} else if err != nil {
		return found, fmt.Errorf("reading the argocd program's logins: %w", err)
	}
	var config struct {
		Current  string `json:"current-context"`
		Contexts []struct{ Name, Server, User string }
		Servers  []struct {
			Server    string
			PlainText bool   `json:"plain-text"`
			RootPath  string `json:"grpc-web-root-path"`
		}
		Users []struct {
			Name  string
			Token string `json:"auth-token"`
		}
	}
	if yaml.Unmarshal(data, &config) != nil { // the parser's message could quote a token
		return found, fmt.Errorf("%s is not a config file of the argocd program; run `argocd login` again", loginFile())
	}
	isHost := func(server string) bool {
		return strings.TrimSuffix(server, ":443") == strings.TrimSuffix(host, ":443")
	}
	user := ""
	for _, c := range config.Contexts {
		if isHost(c.Server) && (user == "" || c.Name == config.Current) {
			user = c.User
		}
	}
	for _, s := range config.Servers {
		if isHost(s.Server) {
			found.plainText, found.rootPath = s.PlainText, s.RootPath
		}
	}
	for _, u := range config.Users {
		if u.Name == user && user != "" {
			found.token = u.Token
		}
	}
	return found, nil
}
