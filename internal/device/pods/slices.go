package pods

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"
)

// Slices looks up the UUIDs of DRA devices in a node's ResourceSlices.
type Slices struct {
	*API
	known map[string]string // by pool/device
	asked time.Time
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
	list := &sliceList{}
	if err := s.get(ctx, "/apis/resource.k8s.io/v1/resourceslices?fieldSelector="+selector, list); err != nil {
		return nil, fmt.Errorf("listing ResourceSlices: %w", err)
	}
	return list, nil
}
