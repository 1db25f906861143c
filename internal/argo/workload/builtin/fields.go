package builtin

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"
)

// FieldFaults names an object's unknown fields, or else its first mistyped one, as the API server's decoder finds
// them. It quotes no value, and has nothing to say of a kind that is not built in.
func FieldFaults(apiVersion, kind string, objectJSON []byte) []string {
	object, err := types().New(schema.FromAPIVersionAndKind(apiVersion, kind))
	if err != nil {
		return nil
	}
	unknown, err := strictjson.UnmarshalStrict(objectJSON, object, strictjson.DisallowUnknownFields)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		got, _, _ := strings.Cut(mistyped.Value, " ") // a number's digits follow
		return []string{fmt.Sprintf("the field %q must be %s, not this %s", mistyped.Field,
			describe(mistyped.Type), got)}
	} else if err != nil {
		reason, _, _ := strings.Cut(err.Error(), ` "`) // a time's text follows
		return []string{"a value has the wrong form: " + reason}
	}
	faults := make([]string, len(unknown))
	for i, field := range unknown {
		faults[i] = field.Error()
	}
	return faults
}

func describe(wanted reflect.Type) string {
	switch wanted.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Struct, reflect.Map:
		return "a map"
	case reflect.Slice:
		if wanted.Elem().Kind() == reflect.Uint8 {
			return "a string in base64"
		}
		return "a list"
	case reflect.Float64:
		return "a number"
	}
	return "a whole number"
}
