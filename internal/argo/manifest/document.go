package manifest

import (
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v2"
)

// ParseYAML is Parse for text that is known to be YAML. Parse goes through JSON, as Argo CD does, which is a tenth of
// the time of rendering a chart. A single object that JSON would leave as it is can do without that.
func ParseYAML(text string) ([]Resource, error) {
	data := []byte("#\n" + text + "\n") // after a comment, it cannot be taken for JSON
	var decoded any
	if !strings.Contains(text, "---") && !strings.Contains(text, "\r") && yaml.Unmarshal(data, &decoded) == nil {
		converted, isPlain := asJSON(decoded)
		if object, _ := converted.(map[string]any); isPlain && Resource(object).Kind() != "" {
			return []Resource{object}, nil
		}
	}
	return Parse(data)
}

// asJSON gives up at what JSON may change: a fraction, a vast number, a key that is no string, or raw bytes.
func asJSON(value any) (_ any, isPlain bool) {
	switch typed := value.(type) {
	case nil, bool:
		return value, true
	case string:
		return value, utf8.ValidString(typed)
	case int:
		return int64(typed), true
	case []any:
		for i, item := range typed {
			if typed[i], isPlain = asJSON(item); !isPlain {
				return nil, false
			}
		}
		return value, true
	case map[any]any:
		object := make(map[string]any, len(typed))
		for key, item := range typed {
			name, isText := key.(string)
			if object[name], isPlain = asJSON(item); !isPlain || !isText || !utf8.ValidString(name) {
				return nil, false
			}
		}
		return object, true
	}
	return nil, false
}
