package pods

import (
	"context"
	"fmt"
	"net/url"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Metadata is what the API server says of a pod. Its text is fit for labels, and it is never changed.
type Metadata struct {
	UID      string
	Workload string
	Labels   map[string]string // all of them, by their keys in Kubernetes
}

type podName struct{ namespace, name string }

// onlyMetadata asks the API server to leave out the pods' specs, which are large and may hold secrets.
const onlyMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

// objectMeta is as much of a pod's metadata as is needed.
type objectMeta struct {
	Namespace, Name, UID string
	Labels, Annotations  map[string]string
}

// listPods returns the metadata of this node's pods.
func (a *API) listPods(ctx context.Context) (map[podName]*Metadata, error) {
	query := url.Values{
		"fieldSelector":   {"spec.nodeName=" + a.Node},
		"resourceVersion": {"0"}, // from the server's cache, which is indexed by node, and not from etcd
	}
	var list struct {
		Items []struct{ Metadata objectMeta }
	}
	if err := a.getAs(ctx, onlyMetadata, "/api/v1/pods?"+query.Encode(), &list); err != nil {
		return nil, fmt.Errorf("listing this node's pods: %w", err)
	}

	byName := map[podName]*Metadata{}
	for _, item := range list.Items {
		pod := item.Metadata
		byName[podName{namespace: text.Label(pod.Namespace), name: text.Label(pod.Name)}] = pod.metadata()
	}
	return byName, nil
}

func (o objectMeta) metadata() *Metadata {
	labels := make(map[string]string, len(o.Labels))
	for key, value := range o.Labels {
		labels[key] = text.Label(value)
	}
	return &Metadata{UID: text.Label(o.UID), Workload: text.Label(workloadOf(o.Labels, o.Annotations)), Labels: labels}
}
