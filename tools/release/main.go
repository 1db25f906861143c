// Command release builds the archives of a release, with their checksums. Run it from the repo's root:
//
//	go run ./tools/release v1.0.0
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const allTargets = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	out := flag.String("out", "dist", "folder for the archives")
	targets := flag.String("targets", allTargets, "systems to build for")
	flag.Parse()
	if err := release(flag.Args(), strings.Split(*targets, ","), *out); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func release(args, targets []string, out string) error {
	if len(args) != 1 || !regexp.MustCompile(`^v\d+\.\d+\.\d+[-+.\w]*$`).MatchString(args[0]) {
		return errors.New("give one version, such as v1.0.0, after any flags")
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, target := range targets {
		name, archive, err := build(args[0], target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), []byte(checksums.String()), 0o644)
}

func build(version, target string) (name string, archive []byte, err error) {
	system, architecture, _ := strings.Cut(target, "/")
	program, ending, pack := "argocd-fanout", ".tar.gz", packTar
	if system == "windows" {
		program, ending, pack = "argocd-fanout.exe", ".zip", packZip
	}
	dir, err := os.MkdirTemp("", "release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(dir)
	compile := exec.Command("go", "build", "-ldflags", "-s -w -X main.version="+version, "-o",
		filepath.Join(dir, program), "./cmd/argocd-fanout")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture)
	compile.Stderr = os.Stderr
	if err := compile.Run(); err != nil {
		return "", nil, err
	}
	files := []file{{program, filepath.Join(dir, program), 0o755}}
	for _, name := range []string{"README.md", "plugin.yaml", "schemas/argocd.schema.json",
		"schemas/argocd-fleet.schema.json"} {
		files = append(files, file{name, name, 0o644})
	}
	archive, err = pack(files)
	return fmt.Sprintf("argocd-fanout_%s_%s_%s%s", version, system, architecture, ending), archive, err
}
