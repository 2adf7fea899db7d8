package device

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestClaimsUnderDynamicMIG(t *testing.T) {
	placed := func(uuid string, id int, start float64) Part {
		values := Values{MIGProfileID: 19, MIGPlacementStart: start}
		return Part{UUID: uuid, Instance: id, Profile: "1g.10gb", Values: values}
	}
	a := Part{UUID: "a", Instance: 1, Profile: "1g.10gb"}
	b := Part{UUID: "b", Instance: 2, Profile: "1g.10gb"}
	large := Part{UUID: "large", Instance: 3, Profile: "3g.40gb"}

	for name, c := range map[string]struct {
		instances []Part
		want      map[string]string // the instance of each claim, by where it starts
	}{
		"by placement":             {[]Part{placed("a", 1, 4), placed("b", 2, 0)}, map[string]string{"0": "b", "4": "a"}},
		"one that lies elsewhere":  {[]Part{placed("a", 1, 4)}, map[string]string{"0": ""}},
		"the only of its profile":  {[]Part{large, a}, map[string]string{"0": "a"}},
		"one of two instances":     {[]Part{a, b}, map[string]string{"0": ""}},
		"two claims, one instance": {[]Part{a}, map[string]string{"0": "", "4": ""}},
		"no instance yet":          {nil, map[string]string{"0": ""}},
	} {
		var claims []pods.Allocation
		got := map[string]string{}
		for start := range c.want {
			mig := pods.MIGDevice{Parent: "GPU-1", Profile: "1g.10gb"}
			claim := &pods.Claim{Device: "gpu-1-mig-1g10gb-19-" + start, MIG: mig}
			claims = append(claims, pods.Allocation{User: pods.User{Pod: start}, Claim: claim})
			got[start] = ""
		}

		other := GPU{Part: Part{UUID: "GPU-0"}, Instances: []Part{placed("on another GPU", 1, 0)}}
		users, unmatched := Assign([]GPU{other, {Part: Part{UUID: "GPU-1"}, Instances: c.instances}}, claims)
		for uuid, holders := range users {
			got[holders[0].Pod] = uuid
		}
		testkit.Equal(t, name, got, c.want)
		testkit.Equal(t, name+": unmatched", unmatched, len(claims)-len(users))
	}
}

func TestTheProfileOfAGPUInstance(t *testing.T) {
	for profile, want := range map[string]string{"1c.3g.20gb": "3g.20gb", "1g.10gb+me": "1g.10gb+me"} {
		testkit.Equal(t, profile, (&Part{Profile: profile}).GPUInstanceProfile(), want)
	}
}
