package pods

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/prometheus/common/config"
)

// Slices looks up the UUIDs of DRA devices in a node's ResourceSlices.
type Slices struct {
	Server, Node string
	Client       *http.Client
	known        map[string]string // by pool/device
	asked        time.Time
}

// InCluster returns Slices for the API server and service account of this pod.
func InCluster(node string) (*Slices, error) {
	const account = "/var/run/secrets/kubernetes.io/serviceaccount/"
	host := os.Getenv("KUBERNETES_SERVICE_HOST")
	if host == "" || node == "" {
		return nil, errors.New("DRA needs a pod's service account, and NODE_NAME")
	}
	client, err := config.NewClientFromConfig(config.HTTPClientConfig{
		Authorization: &config.Authorization{Type: "Bearer", CredentialsFile: account + "token"},
		TLSConfig:     config.TLSConfig{CAFile: account + "ca.crt"},
	}, "gpu-exporter")
	return &Slices{Server: "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT")), Node: node, Client: client}, err
}

// uuids asks at most twice a minute, to spare the API server of a large cluster.
func (s *Slices) uuids(ctx context.Context) (map[string]string, error) {
	if time.Since(s.asked) < 30*time.Second {
		return s.known, nil
	}
	selector := url.QueryEscape("spec.nodeName=" + s.Node + ",spec.driver=" + draDriver)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.Server+"/apis/resource.k8s.io/v1/resourceslices?fieldSelector="+selector, nil)
	if err != nil {
		return s.known, err
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return s.known, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return s.known, fmt.Errorf("listing ResourceSlices: %s", response.Status)
	}
	var list struct {
		Items []struct {
			Spec struct {
				Pool    struct{ Name string }
				Devices []struct {
					Name       string
					Attributes struct{ UUID struct{ String string } }
				}
			}
		}
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, 16<<20)).Decode(&list); err != nil {
		return s.known, fmt.Errorf("reading ResourceSlices: %w", err)
	}
	s.known, s.asked = map[string]string{}, time.Now()
	for _, item := range list.Items {
		for _, d := range item.Spec.Devices {
			s.known[item.Spec.Pool.Name+"/"+d.Name] = d.Attributes.UUID.String
		}
	}
	return s.known, nil
}
