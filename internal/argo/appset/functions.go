package appset

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// functions are the controller's, less those that read the clock, the environment or the network,
// or draw random text: their result here would say nothing about the live Application.
func functions() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	for _, name := range []string{
		"ago", "randInt", "shuffle", "bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
		"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert",
		"genSignedCertWithKey", "toDate", "mustToDate",
	} {
		delete(all, name)
	}
	// Sprig gives these in any order. Of the controller's possible results, this is always the same one.
	all["keys"] = func(objects ...params) []string {
		keys := []string{}
		for _, object := range objects {
			keys = append(keys, slices.Sorted(maps.Keys(object))...)
		}
		return keys
	}
	all["values"] = func(object params) []any {
		values := []any{}
		for _, key := range slices.Sorted(maps.Keys(object)) {
			values = append(values, object[key])
		}
		return values
	}
	all["normalize"] = normalize
	all["slugify"] = slugify
	all["toYaml"] = func(value any) (string, error) {
		data, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(data), "\n"), err
	}
	all["fromYaml"] = func(text string) (params, error) {
		object := params{}
		err := yaml.Unmarshal([]byte(text), &object)
		return object, err
	}
	all["fromYamlArray"] = func(text string) ([]any, error) {
		items := []any{}
		err := yaml.Unmarshal([]byte(text), &items)
		return items, err
	}
	return all
}

// normalize makes a DNS name, with one dash for each character that cannot stand in one.
func normalize(name string) string {
	const maxLength = 253
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	return strings.Trim(name[:min(len(name), maxLength)], "-.")
}

// slugify takes [length [whole words]] text.
func slugify(args ...any) (string, error) {
	text, length, wholeWords := "", 50, true
	for i, arg := range args {
		ok := true
		switch i {
		case len(args) - 1:
			text, ok = arg.(string)
		case 0:
			length, ok = arg.(int)
		case 1:
			wholeWords, ok = arg.(bool)
		}
		if !ok {
			return "", errors.New("its arguments are a length, true or false, and a string")
		}
	}
	if text = normalize(text); !wholeWords {
		if length < 0 {
			return "", errors.New("its length is below zero")
		}
		text = text[:min(len(text), length)]
	}
	slug := strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '-' || r == '.' }), "-")
	if length <= 0 || len(slug) <= length {
		return slug, nil
	}
	if lastGap := strings.LastIndexByte(slug[:length+1], '-'); lastGap > 0 {
		length = lastGap
	}
	return slug[:length], nil
}
