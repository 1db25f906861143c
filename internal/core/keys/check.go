package keys

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/jsondoc"
	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
	"github.com/argocd-fanout/argocd-fanout/internal/core/placeholder"
)

// Check reports all that is wrong with a file's tree, and returns it as the rest of the program
// expects it: keys in their right case, values of their right type, and faulty values left out.
func (t *Type) Check(n *jsondoc.Node, findings *diag.List) *jsondoc.Node {
	return checker{findings}.value(t, "", n, literal)
}

type checker struct{ findings *diag.List }

func (c checker) value(declared *Type, name string, n *jsondoc.Node, braces braceRule) *jsondoc.Node {
	t := declared.forKind(n.Kind)
	if t == nil {
		return c.convert(declared, name, n)
	}
	if t.braces != inherited {
		braces = t.braces
	}
	switch {
	case n.Kind == jsondoc.String:
		return c.text(t, name, n, braces)
	case t.free:
		return n.Map(func(_ string, member *jsondoc.Node) *jsondoc.Node {
			return c.value(anything, name, member, braces)
		})
	case n.Kind == jsondoc.Number:
		if _, err := strconv.ParseInt(n.Text, 10, 32); err != nil {
			c.findings.Add(diag.WrongType, n.At, "%s must be a whole number of at most nine digits", subject(name)).
				WithHint("write it like 5")
			return nil
		}
		return n
	case t.Keys != nil:
		return c.object(t, n, braces)
	}
	n = n.Map(func(member string, value *jsondoc.Node) *jsondoc.Node {
		if n.Kind == jsondoc.Array {
			return c.value(t.Elem, name+"[]", value, braces)
		}
		if value.Kind == jsondoc.Null {
			return value
		}
		return c.value(t.Elem, member, value, braces)
	})
	if declared.merge == byOption {
		return c.syncOptions(n)
	}
	return n
}

func subject(name string) string {
	if list, isItem := strings.CutSuffix(name, "[]"); isItem {
		return "an item of " + strconv.Quote(list)
	}
	if name == "" {
		return "the file"
	}
	return strconv.Quote(name)
}

// convert reads a value of the wrong JSON type as it was meant, where there is no doubt.
func (c checker) convert(t *Type, name string, n *jsondoc.Node) *jsondoc.Node {
	if asText := t.forKind(jsondoc.String); n.Kind == jsondoc.Number && asText != nil && asText.numeric {
		c.findings.Add(diag.Quoting, n.At, "%s is a number; it is read as the text %q", subject(name), n.Text).
			WithHint("write %q, or another tool may round it", n.Text)
		return n.Derive(jsondoc.String, n.Text)
	}
	if n.Kind == jsondoc.String {
		kind, meant := jsondoc.Bool, strings.ToLower(n.Text)
		if number, err := strconv.ParseInt(n.Text, 10, 32); err == nil {
			kind, meant = jsondoc.Number, strconv.FormatInt(number, 10)
		}
		if t.forKind(kind) != nil && (kind == jsondoc.Number || meant == "true" || meant == "false") {
			c.findings.Add(diag.Quoting, n.At, "%s is in quotes; it is read as %s", subject(name), meant).
				WithHint("write %s without quotes", meant)
			return n.Derive(kind, meant)
		}
	}
	wanted := t.Kind.String()
	if t.Or != nil {
		wanted += " or " + t.Or.Kind.String()
	}
	found := n.Kind.String()
	if n.Kind == jsondoc.Bool {
		found = n.Text
	}
	c.findings.Add(diag.WrongType, n.At, "%s must be %s, not %s", subject(name), wanted, found).
		WithHint("%s", typeHint(t, n))
	return nil
}

func typeHint(t *Type, n *jsondoc.Node) string {
	switch {
	case t.Kind == jsondoc.String && (n.Kind == jsondoc.Number || n.Kind == jsondoc.Bool):
		return "write " + strconv.Quote(n.Text)
	case t.Lookup("enabled") != nil && n.Kind == jsondoc.Bool:
		return `write {"enabled": ` + n.Text + "}"
	case t.Elem != nil && t.Kind == jsondoc.Object && t.Elem.Lookup("enabled") != nil:
		return "write it like " + byClusterName(n, `{"enabled": true}`)
	case t.Lookup("soak") != nil:
		return `write it like {"name": "test", "match": "name=dev"}`
	case t.Elem == cluster:
		return "write it like " + byClusterName(n, "{}")
	case t.Name == values.Name && (n.Kind == jsondoc.Array || n.Kind == jsondoc.String):
		return `to name values files, write {"files": […]}; ` + helmValuesHint
	}
	return "write it like " + [...]string{jsondoc.Bool: "true", jsondoc.Number: "5", jsondoc.String: `"text"`,
		jsondoc.Array: "[…, …]", jsondoc.Object: `{"key": …}`}[t.Kind]
}

const helmValuesHint = `Helm values go in values.yaml beside this file, or under "source": {"helm": {"valuesObject": …}}`

// byClusterName rewrites a name, or a list of names, as the object that was meant.
func byClusterName(n *jsondoc.Node, entry string) string {
	const maxShown = 3
	var members []string
	for _, name := range append(n.Items(), n) {
		if name.Kind == jsondoc.String && len(members) < maxShown {
			members = append(members, strconv.Quote(name.Text)+": "+entry)
		}
	}
	return "{" + cmp.Or(strings.Join(members, ", "), `"NAME": `+entry) + "}"
}

func (c checker) text(t *Type, name string, n *jsondoc.Node, braces braceRule) *jsondoc.Node {
	if t.Enum != nil && !slices.Contains(t.Enum, n.Text) {
		c.findings.Add(diag.BadValue, n.At, "%s cannot be %q", subject(name), n.Text).
			WithHint("%s", diag.Suggest(n.Text, t.Enum))
		return nil
	}
	if t.url {
		CheckURL(n, c.findings)
	}
	if t.form != nil && !n.Braces && n.Text != "" {
		if err := t.form(n.Text); err != nil {
			c.findings.Add(diag.BadValue, n.At, "Argo CD cannot read %s: %v", subject(name), err).
				WithHint(`write a duration like "90s" or "8h", and a schedule like "0 22 * * *"`)
		}
	}
	if t.exact && n.Text != strings.TrimSpace(n.Text) {
		c.findings.Add(diag.BadValue, n.At, "%s starts or ends with a space", subject(name)).WithHint("remove it")
	} else if t.argument {
		CheckRevision(n, c.findings)
	}
	if !n.Braces || braces == foreign || braces == ofEnvironment {
		return n
	}
	for part := range placeholder.Split(n.Text) {
		switch {
		case !part.Braced || part.Escaped:
		case braces == literal && part.Ours():
			c.findings.Add(diag.Ignored, n.At, "%s stays as text: placeholders are not filled in here", part.Text).
				WithHint("put the placeholder in the layer key that needs it")
		case braces == strict && !part.Ours():
			c.findings.Add(diag.Placeholder, n.At, "%q is not a placeholder", part.Text).
				WithHint(`%s (a backslash, written \\ in JSON, keeps braces as text)`,
					diag.Suggest(part.Name, placeholder.Names))
		}
	}
	return n
}

// CheckURL reports a URL that holds credentials.
func CheckURL(n *jsondoc.Node, findings *diag.List) {
	if repourl.HasCredentials(n.Str()) {
		findings.Add(diag.Credentials, n.At, "this URL holds credentials").
			WithHint("remove them, revoke them if they were committed, and give them to Argo CD in a repository Secret")
	}
}

func (c checker) object(t *Type, n *jsondoc.Node, braces braceRule) *jsondoc.Node {
	members := make([]jsondoc.Member, 0, len(n.Members))
	var faulty []string
	renamed := false
	for _, m := range n.Members {
		k := t.Lookup(m.Key)
		if k == nil {
			if len(faulty) > diag.MaxPerFile {
				break // no more would be shown, and each suggestion takes time
			}
			if k = c.misspelt(t, m); k == nil {
				faulty = append(faulty, diag.Closest(m.Key, t.Names()))
				continue
			}
			renamed = true
		}
		value := m.Value
		if value.Kind != jsondoc.Null {
			value = c.value(k.Type, k.Name, value, braces)
		}
		if value == nil {
			faulty = append(faulty, k.Name)
			continue
		}
		members = append(members, jsondoc.M(k.Name, value))
	}
	if renamed {
		members = jsondoc.SortMembers(members, c.findings)
	}
	checked := n.Rebuilt(jsondoc.Object, members)
	for i := range t.Keys {
		if k := &t.Keys[i]; k.Required && checked.Get(k.Name) == nil && !slices.Contains(faulty, k.Name) {
			c.findings.Add(diag.MissingKey, n.At, "%q is missing", k.Name).WithHint("add it: %s", k.Doc)
		}
	}
	return checked
}

// misspelt reports a key that the type lacks, and returns the key that it is read as, if any.
func (c checker) misspelt(t *Type, m jsondoc.Member) *Key {
	at := m.Value.KeyPos()
	if k := t.lookupAnyCase(m.Key); k != nil {
		c.findings.Add(diag.KeyCase, at, "%q is read as %q", m.Key, k.Name).WithHint("write %q", k.Name)
		return k
	}
	c.findings.Add(diag.UnknownKey, at, "unknown key %q", m.Key).WithHint("%s", t.hintFor(m.Key))
	return nil
}

func (t *Type) lookupAnyCase(name string) *Key {
	for i := range t.Keys {
		if strings.EqualFold(t.Keys[i].Name, name) {
			return &t.Keys[i]
		}
	}
	return nil
}

func (t *Type) hintFor(unknown string) string {
	if t == App && strings.EqualFold(unknown, "enabled") {
		return `an app is enabled per cluster: "clusters": {"NAME": {"enabled": true}}`
	}
	if t.Name == values.Name && diag.Closest(unknown, t.Names()) == "" {
		return `"values" only says where the values files lie; ` + helmValuesHint
	}
	for _, k := range t.Keys {
		if k.Type.Lookup(unknown) != nil {
			return "it belongs inside " + strconv.Quote(k.Name)
		}
	}
	return diag.Suggest(unknown, t.Names())
}

// CaseTwin finds a key, in a value that was never checked, that differs from a known key only in case.
func (t *Type) CaseTwin(n *jsondoc.Node) *jsondoc.Node {
	for name, value := range n.All() {
		member := t.member(name)
		if member == nil && t.lookupAnyCase(name) != nil {
			return value
		}
		if member != nil && !member.free {
			if twin := member.CaseTwin(value); twin != nil {
				return twin
			}
		}
	}
	return nil
}
