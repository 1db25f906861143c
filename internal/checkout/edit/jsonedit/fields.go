package jsonedit

import (
	"maps"
	"slices"
)

func TextMap(pairs map[string]string) Value {
	var entries []Entry
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		entries = append(entries, Named(name, Text(pairs[name])))
	}
	return OptionalObject(entries...)
}

// TextField is a field that is left out if it is "".
func TextField(key, value string) Entry {
	return Field(key, OptionalText(value))
}

// TextsField is a field that is left out if it is empty.
func TextsField(key string, values []string) Entry {
	return Field(key, OptionalTexts(values))
}

// ObjectField is a field that is left out if it is empty.
func ObjectField(key string, fields ...Entry) Entry {
	return Field(key, OptionalObject(fields...))
}

// FlagField is a field that is left out if it is false.
func FlagField(key string, on bool) Entry {
	if !on {
		return Field(key, Value{})
	}
	return Field(key, Bool(true))
}
