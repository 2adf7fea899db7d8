package pods

import (
	"cmp"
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
	server := "https://" + net.JoinHostPort(host, os.Getenv("KUBERNETES_SERVICE_PORT"))
	return &Slices{Server: server, Node: node, Client: client}, err
}

// askEvery spares the API server of a large cluster.
const askEvery = 30 * time.Second

// resolve replaces each pool/device with its UUID. With an error, it uses the last answer.
func (s *Slices) resolve(ctx context.Context, claimed []Allocation) error {
	err := s.refresh(ctx)
	for i, a := range claimed {
		claimed[i].Device = cmp.Or(s.known[a.Device], a.Device)
	}
	return err
}

func (s *Slices) refresh(ctx context.Context) error {
	if time.Since(s.asked) < askEvery {
		return nil
	}
	list, err := s.list(ctx)
	if err != nil {
		return err
	}

	s.asked = time.Now()
	s.known = map[string]string{}
	for _, item := range list.Items {
		for _, d := range item.Spec.Devices {
			s.known[item.Spec.Pool.Name+"/"+d.Name] = d.Attributes.UUID.String
		}
	}
	return nil
}

// sliceList is as much of a ResourceSliceList as is needed.
type sliceList struct {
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

func (s *Slices) list(ctx context.Context) (*sliceList, error) {
	selector := url.QueryEscape("spec.nodeName=" + s.Node + ",spec.driver=" + draDriver)
	address := s.Server + "/apis/resource.k8s.io/v1/resourceslices?fieldSelector=" + selector
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := s.Client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("listing ResourceSlices: %s", response.Status)
	}

	list := &sliceList{}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxAnswer)).Decode(list); err != nil {
		return nil, fmt.Errorf("reading ResourceSlices: %w", err)
	}
	return list, nil
}
