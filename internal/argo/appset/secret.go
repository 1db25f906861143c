package appset

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/argocd-fanout/argocd-fanout/internal/base/repourl"
)

// secret is what the cluster generator reads of a Secret. It has no place for the key "config".
type secret struct {
	Metadata struct {
		Name        string            `json:"name"`
		Namespace   string            `json:"namespace"`
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Data       secretKeys `json:"data"`
	StringData secretKeys `json:"stringData"`
}

type secretKeys struct {
	Name    string `json:"name"`
	Server  string `json:"server"`
	Project string `json:"project"`
}

// ParseCluster reads a Secret's JSON. It gives nil for a Secret that is no cluster's.
func ParseCluster(data []byte) (*Cluster, error) {
	var s secret
	err := kjson.Unmarshal(data, &s)
	if s.Metadata.Labels[SecretTypeLabel] != "cluster" {
		return nil, nil
	}
	maps.DeleteFunc(s.Metadata.Annotations, copiesSecret)
	cluster := &Cluster{
		Name:        secretValue(s.StringData.Name, s.Data.Name),
		Server:      repourl.WithoutCredentials(secretValue(s.StringData.Server, s.Data.Server)),
		Project:     secretValue(s.StringData.Project, s.Data.Project),
		Namespace:   s.Metadata.Namespace,
		Labels:      s.Metadata.Labels,
		Annotations: s.Metadata.Annotations,
	}
	if err == nil && cluster.Server == "" {
		err = errors.New("it has no server, as text in stringData or as base64 in data")
	}
	if err != nil {
		return nil, fmt.Errorf("the cluster Secret %q cannot be read: %w", s.Metadata.Name, err)
	}
	return cluster, nil
}

func secretValue(plain, encoded string) string {
	if decoded, err := base64.StdEncoding.DecodeString(encoded); plain == "" && err == nil {
		return string(decoded)
	}
	return plain
}

// copiesSecret spots the annotations in which kubectl, kapp and the like keep the whole object
// as JSON, and Rancher keeps it compressed. A template that ranges over annotations would print them.
func copiesSecret(key, value string) bool {
	return strings.Contains(value, `"config"`) || strings.HasSuffix(key, "/applied")
}
