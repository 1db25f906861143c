package placeholder

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// openString matches PromQL that ends inside a string, and gives the operator before that string and its quote.
	// It passes over whole strings and comments, in which a quote opens nothing.
	openString = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`" + `|#[^\n]*\n|[^"'#` + "`" +
		`])*?([=!]~\s*)?("(?:[^"\\]|\\.)*|'(?:[^'\\]|\\.)*|` + "`[^`]*" + `)$`)
	// word is a metric's name, a number or a length of time.
	word = regexp.MustCompile(`^[\w:.]+$`)
)

// FillQuery is Fill for PromQL, in which a value must stay text: it is escaped for the string or the regular
// expression that it stands in. unfit is a value that cannot stand where it does, or "".
func FillQuery(query string, value func(name string) string) (filled, unfit string) {
	for part := range Split(query) {
		if !part.Braced || part.Escaped {
			filled += part.Text
			continue
		}
		given := value(part.Name)
		text, fits := given, word.MatchString(given) || given == ""
		if open := openString.FindStringSubmatch(filled); open != nil {
			text, fits = inString(given, open[2][:1], open[1] != "")
		}
		if filled += text; !fits {
			unfit = given
		}
	}
	return filled, unfit
}

func inString(text, quote string, isRegexp bool) (_ string, fits bool) {
	if isRegexp {
		text = regexp.QuoteMeta(text)
	}
	if quote == "`" {
		return text, !strings.Contains(text, quote)
	}
	text = strconv.Quote(text)
	if text = text[1 : len(text)-1]; quote == "'" {
		text = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(text)
	}
	return text, true
}
