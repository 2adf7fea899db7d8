package pods

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Slices looks DRA devices up in a node's ResourceSlices.
type Slices struct {
	*API
	known []resourceSlice
	asked time.Time
}

// resourceSlice is as much of a ResourceSlice as is needed.
type resourceSlice struct {
	Spec struct {
		Pool    struct{ Name string }
		Devices []sliceDevice
	}
}

type sliceDevice struct {
	Name       string
	Attributes attributes
	Basic      struct{ Attributes attributes } // where they are up to v1beta1
}

type attributes struct {
	UUID, ParentUUID, Profile struct{ String string }
}

// draVersions are those of the API that have ResourceSlices, newest first. Kubernetes 1.34 is the first with v1.
var draVersions = []string{"v1", "v1beta2", "v1beta1", "v1alpha3"}

// askEvery spares the API server of a large cluster.
const askEvery = 30 * time.Second

// resolve says which device each claim is for. With an error, it uses the last answer.
func (s *Slices) resolve(ctx context.Context, claimed []Allocation) error {
	err := s.refresh(ctx)
	for i := range claimed {
		s.describe(&claimed[i])
	}
	return err
}

func (s *Slices) describe(a *Allocation) {
	claim := a.Claim
	for _, slice := range s.known {
		pool := text.Label(slice.Spec.Pool.Name)
		i := slices.IndexFunc(slice.Spec.Devices, func(d sliceDevice) bool { return d.Name == claim.Device })
		inAnotherPool := claim.Pool != "" && claim.Pool != pool // older kubelets name none
		if i < 0 || inAnotherPool {
			continue
		}

		device := slice.Spec.Devices[i]
		found := cmp.Or(device.Attributes, device.Basic.Attributes)
		a.Device = text.Label(found.UUID.String)
		claim.Pool = pool
		if parent := found.ParentUUID.String; parent != "" {
			claim.MIG = MIGDevice{UUID: a.Device, Parent: text.Label(parent), Profile: text.Label(found.Profile.String)}
		}
		return
	}
}

func (s *Slices) refresh(ctx context.Context) error {
	if time.Since(s.asked) < askEvery {
		return nil
	}
	list, err := s.list(ctx)
	if err != nil {
		return fmt.Errorf("listing ResourceSlices: %w", err)
	}
	s.asked = time.Now()
	s.known = list
	return nil
}

// list asks by the newest version that the server has.
func (s *Slices) list(ctx context.Context) ([]resourceSlice, error) {
	selector := url.QueryEscape("spec.nodeName=" + s.Node + ",spec.driver=" + draDriver)
	for _, version := range draVersions {
		var list struct{ Items []resourceSlice }
		err := s.get(ctx, "/apis/resource.k8s.io/"+version+"/resourceslices?fieldSelector="+selector, &list)
		if !errors.Is(err, errNotFound) {
			return list.Items, err
		}
	}
	return nil, errors.New("the API server has no version of resource.k8s.io that is known")
}
