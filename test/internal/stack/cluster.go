//go:build e2e

package stack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/restmapper"

	"github.com/argocd-fanout/argocd-fanout/test/internal/fixture"
)

// Cluster is one API server. Its methods name a resource in the plural, as in "configmaps" or
// "applications", and take an empty namespace for cluster-scoped ones.
type Cluster struct {
	Name, Server, Kubeconfig string

	ca        []byte
	client    dynamic.Interface
	metadata  metadata.Interface
	discovery discovery.DiscoveryInterface
	mapper    *restmapper.DeferredDiscoveryRESTMapper
}

// The methods also serve in t.Cleanup, when the test's own context has ended.
var background = context.Background()

func (c *Cluster) fullName(t testing.TB, resource string) schema.GroupVersionResource {
	t.Helper()
	full, err := c.mapper.ResourceFor(schema.ParseGroupResource(resource).WithVersion(""))
	fixture.Must(t, err)
	return full
}

func (c *Cluster) resource(t testing.TB, resource, namespace string) dynamic.ResourceInterface {
	t.Helper()
	return c.client.Resource(c.fullName(t, resource)).Namespace(namespace)
}

// Apply applies YAML documents or JSON objects on the server, refusing unknown fields.
func (c *Cluster) Apply(t testing.TB, text string) {
	t.Helper()
	for _, object := range fixture.Objects(t, "---\n"+text) {
		c.ApplyObject(t, object)
	}
}

// ApplyObject applies one object; if it needs a namespace and has none, in Argo CD's.
func (c *Cluster) ApplyObject(t testing.TB, object *unstructured.Unstructured) {
	t.Helper()
	kind := object.GroupVersionKind()
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	fixture.Must(t, err)
	namespace := object.GetNamespace()
	if namespace == "" && mapping.Scope == meta.RESTScopeNamespace {
		namespace = Namespace
	}
	_, err = c.client.Resource(mapping.Resource).Namespace(namespace).
		Apply(background, object.GetName(), object, metav1.ApplyOptions{FieldManager: "e2e", Force: true})
	if err != nil {
		t.Fatalf("applying %s %s on %s: %v", kind.Kind, object.GetName(), c.Name, err)
	}
}

// InstallCRD applies a CustomResourceDefinition and waits until its kind is served.
func (c *Cluster) InstallCRD(t testing.TB, crd *unstructured.Unstructured) {
	t.Helper()
	c.ApplyObject(t, crd)
	Eventually(t, func() error {
		c.mapper.Reset()
		_, err := c.mapper.ResourceFor(schema.ParseGroupResource(crd.GetName()).WithVersion(""))
		return err
	})
}

// Get returns an object, or nil if there is none.
func (c *Cluster) Get(t testing.TB, resource, namespace, name string) *unstructured.Unstructured {
	t.Helper()
	object, err := c.resource(t, resource, namespace).Get(background, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	fixture.Must(t, err)
	return object
}

// List returns the objects that match a label selector, which may be empty.
func (c *Cluster) List(t testing.TB, resource, namespace, selector string) []unstructured.Unstructured {
	t.Helper()
	list, err := c.resource(t, resource, namespace).List(background, metav1.ListOptions{LabelSelector: selector})
	fixture.Must(t, err)
	return list.Items
}

// Count is the length of List, at a fraction of its cost.
func (c *Cluster) Count(t testing.TB, resource, namespace, selector string) int {
	t.Helper()
	list, err := c.metadata.Resource(c.fullName(t, resource)).Namespace(namespace).
		List(background, metav1.ListOptions{LabelSelector: selector, ResourceVersion: "0"})
	fixture.Must(t, err)
	return len(list.Items)
}

// Patch applies a JSON merge patch to an object, or to a subresource such as "status".
func (c *Cluster) Patch(t testing.TB, resource, namespace, name, patch string, subresource ...string) {
	t.Helper()
	_, err := c.resource(t, resource, namespace).Patch(background, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	fixture.Must(t, err)
}

// Delete asks for an object's deletion, if it exists.
func (c *Cluster) Delete(t testing.TB, resource, namespace, name string) {
	t.Helper()
	if err := c.resource(t, resource, namespace).Delete(background, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		fixture.Must(t, err)
	}
}

// Await waits until an object exists and returns it.
func (c *Cluster) Await(t testing.TB, resource, namespace, name string) (object *unstructured.Unstructured) {
	t.Helper()
	Eventually(t, func() error {
		if object = c.Get(t, resource, namespace, name); object == nil {
			return fmt.Errorf("%s has no %s %s/%s", c.Name, resource, namespace, name)
		}
		return nil
	})
	return object
}

// AwaitGone waits until an object does not exist.
func (c *Cluster) AwaitGone(t testing.TB, resource, namespace, name string) {
	t.Helper()
	Eventually(t, func() error {
		if c.Get(t, resource, namespace, name) != nil {
			return fmt.Errorf("%s still has %s %s/%s", c.Name, resource, namespace, name)
		}
		return nil
	})
}

// AwaitConfigMap waits until a ConfigMap holds at least the given data, and returns it.
func (c *Cluster) AwaitConfigMap(t testing.TB, namespace, name string, data map[string]string) (object *unstructured.Unstructured) {
	t.Helper()
	c.Await(t, "configmaps", namespace, name)
	Eventually(t, func() error {
		object = c.Get(t, "configmaps", namespace, name)
		for key, want := range data {
			if got := fixture.Field(object, "data", key); got != want {
				return fmt.Errorf("%s of %s/%s on %s is %q, want %q", key, namespace, name, c.Name, got, want)
			}
		}
		return nil
	})
	return object
}

// Kubectl runs kubectl against the cluster, for commands that the docs give. It must succeed.
func (c *Cluster) Kubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command("kubectl", args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+runDir(t, "kubectl"))
	cmd.Stdin = strings.NewReader(stdin)
	return fixture.Output(t, cmd)
}
