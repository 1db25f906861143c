package live

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"
)

const optionsVariable = "ARGOCD_OPTS"

// login is how the argocd program would reach one server.
type login struct {
	token, rootPath     string
	plainText, insecure bool
	// ca, certificate and key are in PEM form.
	ca, certificate, key []byte
	headers              http.Header
}

// programOptions are the flags in $ARGOCD_OPTS that say how to connect.
type programOptions struct {
	server, context, configFile      string
	token, rootPath                  string
	caFile, certificateFile, keyFile string
	plainText, insecure              bool
	headers                          []string
}

func readProgramOptions(zone string) (o programOptions, _ error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	for name, value := range map[string]*string{
		"server": &o.server, "argocd-context": &o.context, "config": &o.configFile, "auth-token": &o.token,
		"grpc-web-root-path": &o.rootPath, "server-crt": &o.caFile, "client-crt": &o.certificateFile,
		"client-crt-key": &o.keyFile,
	} {
		flags.StringVar(value, name, "", "")
	}
	flags.BoolVar(&o.plainText, "plaintext", false, "")
	flags.BoolVar(&o.insecure, "insecure", false, "")
	flags.StringSliceVarP(&o.headers, "header", "H", nil, "")
	words, err := shellquote.Split(ZoneVariable(optionsVariable, zone))
	if err != nil || flags.Parse(words) != nil { // either message could quote a token
		return o, errors.New(optionsVariable + " cannot be read: a quote is not closed, or a flag lacks its value")
	}
	return o, nil
}

// loginFor lays the options over the saved login for a host. What is meant for another server is never sent to this.
func (o programOptions) loginFor(host string) (login, error) {
	saved, err := o.readLogins()
	if err != nil {
		return login{}, err
	}
	found := saved.of(host)
	if o.server != "" && !sameHost(o.server, host) {
		return found, nil
	}
	found.token, found.rootPath = cmp.Or(o.token, found.token), cmp.Or(o.rootPath, found.rootPath)
	found.plainText, found.insecure = found.plainText || o.plainText, found.insecure || o.insecure
	for _, file := range []struct {
		name string
		into *[]byte
	}{{o.caFile, &found.ca}, {o.certificateFile, &found.certificate}, {o.keyFile, &found.key}} {
		if file.name == "" {
			continue
		}
		if *file.into, err = os.ReadFile(file.name); err != nil {
			return found, fmt.Errorf("%s: %w", optionsVariable, err)
		}
	}
	found.headers = http.Header{}
	for _, header := range o.headers {
		name, value, isHeader := strings.Cut(header, ":")
		if !isHeader {
			return found, errors.New(optionsVariable + `: write a header as --header "Name: value"`)
		}
		found.headers.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return found, nil
}

func sameHost(a, b string) bool {
	return strings.TrimSuffix(a, ":443") == strings.TrimSuffix(b, ":443")
}

// logins is the config file of the argocd program.
type logins struct {
	Current  string `json:"current-context"`
	Contexts []struct{ Name, Server, User string }
	Servers  []struct {
		Server      string
		Insecure    bool
		Core        bool
		PlainText   bool   `json:"plain-text"`
		RootPath    string `json:"grpc-web-root-path"`
		CA          []byte `json:"certificate-authority-data"`
		Certificate []byte `json:"client-certificate-data"`
		Key         []byte `json:"client-certificate-key-data"`
	}
	Users []struct {
		Name  string
		Token string `json:"auth-token"`
	}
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

func (o programOptions) readLogins() (saved logins, _ error) {
	file := cmp.Or(o.configFile, loginFile())
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	} else if err != nil {
		return saved, fmt.Errorf("reading the argocd program's logins: %w", err)
	}
	if yaml.Unmarshal(data, &saved) != nil { // the parser's message could quote a token
		return saved, fmt.Errorf("%s is not a config file of the argocd program; run `argocd login` again", file)
	}
	saved.Current = cmp.Or(o.context, saved.Current)
	return saved, nil
}

// currentServer is that of the current context, or "". One of `argocd login --core` stands for the kubeconfig.
func (l logins) currentServer() string {
	for _, c := range l.Contexts {
		for _, s := range l.Servers {
			if c.Name == l.Current && s.Server == c.Server && !s.Core {
				return s.Server
			}
		}
	}
	return ""
}

func (l logins) of(host string) (found login) {
	user := ""
	for _, c := range l.Contexts {
		if sameHost(c.Server, host) && (user == "" || c.Name == l.Current) {
			user = c.User
		}
	}
	for _, s := range l.Servers {
		if sameHost(s.Server, host) {
			found = login{plainText: s.PlainText, insecure: s.Insecure, rootPath: s.RootPath,
				ca: s.CA, certificate: s.Certificate, key: s.Key}
		}
	}
	for _, u := range l.Users {
		if u.Name == user && user != "" {
			found.token = u.Token
		}
	}
	return found
}
