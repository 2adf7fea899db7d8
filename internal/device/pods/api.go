package pods

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"

	"github.com/prometheus/common/config"
)

// API is Kubernetes's API server, as one node's exporter asks it.
type API struct {
	Server, Node string
	Client       *http.Client
}

// InCluster returns the API server, with the service account of this pod.
func InCluster(node string) (*API, error) {
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	if host == "" || node == "" {
		return nil, errors.New("asking the API server needs a pod's service account, and NODE_NAME")
	}
	client, err := config.NewClientFromConfig(config.HTTPClientConfig{
		Authorization: &config.Authorization{Type: "Bearer", CredentialsFile: account + "token"},
		TLSConfig:     config.TLSConfig{CAFile: account + "ca.crt"},
	}, "gpu-exporter")
	server := "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT"))
	return &API{Server: server, Node: node, Client: client}, err
}

var errNotFound = errors.New("404 Not Found")

// get decodes the answer for a path and its query.
func (a *API) get(ctx context.Context, path string, answer any) error {
	return a.getAs(ctx, "application/json", path, answer)
}

// getAs is get for an answer in a chosen form of JSON.
func (a *API) getAs(ctx context.Context, mediaType, path string, answer any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.Server+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", mediaType)
	response, err := a.Client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()

	switch response.StatusCode {
	case http.StatusOK:
		return json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(answer)
	case http.StatusNotFound:
		return errNotFound
	default:
		return errors.New(response.Status)
	}
}
