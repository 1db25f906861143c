// Command views writes the typed views of the key table. Run it from the repo's root: go run ./tools/views
//
// It imports only the table, so it also runs while code that needs a new key does not compile yet.
package main

import (
	"log"
	"os"
)

func main() {
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(name, text, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
