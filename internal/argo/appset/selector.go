package appset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// selector is a label selector whose values, unlike Kubernetes', may be any text, such as a server's URL.
type selector []requirement

type requirement struct {
	key string
	// values are those that match. None means that any does.
	values  []string
	negated bool
}

func parseSelector(written metav1.LabelSelector) (selector, error) {
	var s selector
	for key, value := range written.MatchLabels {
		s = append(s, requirement{key: key, values: []string{value}})
	}
	for _, expression := range written.MatchExpressions {
		operator, values := expression.Operator, expression.Values
		takesValues := operator == "In" || operator == "NotIn"
		if !takesValues && operator != "Exists" && operator != "DoesNotExist" || takesValues != (len(values) > 0) {
			return nil, fmt.Errorf("a selector cannot have the operator %q with %d values", operator, len(values))
		}
		s = append(s, requirement{expression.Key, values, operator == "NotIn" || operator == "DoesNotExist"})
	}
	for _, r := range s {
		if len(validation.IsQualifiedName(r.key)) > 0 {
			return nil, fmt.Errorf("a selector cannot have the key %q", r.key)
		}
	}
	slices.SortStableFunc(s, func(a, b requirement) int { return strings.Compare(a.key, b.key) })
	return s, nil
}

// Requirement writes one part of a selector as Kubernetes does. With no values, it asks only for the key.
func Requirement(key string, values []string, negated bool) string {
	one, many := "=", " in ("
	if negated {
		one, many = "!=", " notin ("
	}
	switch {
	case len(values) == 1:
		return key + one + values[0]
	case len(values) > 1:
		return key + many + strings.Join(values, ",") + ")"
	case negated:
		return "!" + key
	}
	return key
}

func (s selector) matches(labels map[string]string) bool {
	for _, r := range s {
		value, found := labels[r.key]
		if holds := found && (len(r.values) == 0 || slices.Contains(r.values, value)); holds == r.negated {
			return false
		}
	}
	return true
}

// flatten gives nested parameters the dotted keys that a selector matches on.
func flatten(row params) map[string]string {
	flat := map[string]string{}
	for key, value := range row {
		flattenInto(flat, key, value)
	}
	return flat
}

func flattenInto(flat map[string]string, path string, value any) {
	switch value := value.(type) {
	case params:
		for key, member := range value {
			flattenInto(flat, path+"."+key, member)
		}
	case map[string]string:
		for key, member := range value {
			flat[path+"."+key] = member
		}
	case []any:
		for i, item := range value {
			flattenInto(flat, path+"."+strconv.Itoa(i), item)
		}
	default:
		flat[path] = fmt.Sprint(value)
	}
}
