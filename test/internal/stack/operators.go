//go:build e2e

package stack

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

const (
	// Only its CRD is wanted, so it is downloaded without becoming a dependency.
	externalSecretsModule = "github.com/external-secrets/external-secrets@v1.3.2"

	// vaultCRDsVariable names config/crd/bases in a checkout of the Vault Secrets Operator.
	vaultCRDsVariable = "VAULT_OPERATOR_CRDS"
)

func externalSecretsDir() (string, error) {
	download := exec.Command("go", "mod", "download", "-json", externalSecretsModule)
	download.Dir = os.TempDir()
	out, err := download.Output()
	if err != nil {
		return "", fmt.Errorf("downloading %s: %w\n%s", externalSecretsModule, err, out)
	}
	var module struct{ Dir string }
	err = json.Unmarshal(out, &module)
	return module.Dir, err
}

// InstallOperatorCRDs makes a cluster serve the kinds of External Secrets and the Vault Secrets
// Operator. The Vault kinds have no schema, so check nothing, unless VAULT_OPERATOR_CRDS is set.
func (c *Cluster) InstallOperatorCRDs(t testing.TB) {
	t.Helper()
	read := func(elem ...string) string {
		text, err := os.ReadFile(filepath.Join(elem...))
		fixture.Must(t, err)
		return string(text)
	}
	dir, err := externalSecretsDir()
	fixture.Must(t, err)
	c.InstallCRD(t, withLaterDefaults(t, read(dir, "config/crds/bases/external-secrets.io_externalsecrets.yaml")))
	var crds []string
	for _, kind := range []string{"VaultConnection", "VaultAuth", "VaultStaticSecret"} {
		plural := strings.ToLower(kind) + "s"
		if dir := os.Getenv(vaultCRDsVariable); dir != "" {
			crds = append(crds, read(dir, "secrets.hashicorp.com_"+plural+".yaml"))
		} else {
			crds = append(crds, fmt.Sprintf(schemalessVaultCRD, kind, plural))
		}
	}
	for _, crd := range crds {
		c.InstallCRD(t, fixture.Objects(t, crd)[0])
	}
}

// withLaterDefaults gives the items of dataFrom more defaults, as later releases of External Secrets do.
func withLaterDefaults(t testing.TB, text string) *unstructured.Unstructured {
	crd := fixture.Objects(t, text)[0]
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	item := strings.Fields("schema openAPIV3Schema properties spec properties dataFrom items properties")
	for _, version := range versions {
		for _, field := range []string{"extract properties nullBytePolicy", "laterPolicy"} {
			schema := map[string]any{"type": "string", "default": "Ignore"}
			fixture.Must(t, unstructured.SetNestedField(version.(map[string]any), schema, slices.Concat(item, strings.Fields(field))...))
		}
	}
	fixture.Must(t, unstructured.SetNestedSlice(crd.Object, versions, "spec", "versions"))
	return crd
}

const schemalessVaultCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.secrets.hashicorp.com}
spec:
  group: secrets.hashicorp.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`
