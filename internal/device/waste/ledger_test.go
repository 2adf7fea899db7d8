package waste

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestIdleTimeCostsIdlePowerOnceThatIsKnown(t *testing.T) {
	withGPU(t, Options{}, func(n *node, g *device.GPU) {
		run := func(name string, activity, watts float64) {
			n.held = allocations{job(name, "0")}
			g.Values[graphics] = activity
			n.pass(watts)
		}
		run("early", 0.5, 400)
		run("waits", 0, 100)
		run("late", 0.5, 400)
		run("frugal", 0.5, 80)
		n.expect(joules, values{
			"active early": 2000, "idle early": 2000,
			"idle waits":  1000,
			"active late": 3500, "idle late": 500,
			"active frugal": 400, "idle frugal": 400,
		})
	})
}

func TestAGPUThatStopsAnswering(t *testing.T) {
	withGPU(t, Options{}, func(n *node, g *device.GPU) {
		n.held = allocations{pod("a", "GPU-0")}
		readings := g.Values
		g.Values = device.Values{device.Up: 0}
		n.pass(0)
		time.Sleep(time.Minute) // no more is heard of it
		n.expect(seconds, values{"unhealthy a": 70})
		n.expect(joules, values{})

		g.Values = readings
		g.Values[energy] += 70 * 50
		n.pass(50)
		n.pass(50)
		n.expect(seconds, values{"unhealthy a": 80, "idle a": 10})
		n.expect(joules, values{"unhealthy": 3500, "unhealthy a": 500, "idle a": 500})
	})
}

func TestTimeInWhichTheExporterWasHeldUpIsUnknown(t *testing.T) {
	for name, scraped := range map[string]bool{"scraped meanwhile": true, "not scraped": false} {
		t.Run(name, func(t *testing.T) {
			withGPU(t, Options{}, func(n *node, g *device.GPU) {
				readings := g.Values
				time.Sleep(time.Minute)
				if scraped {
					g.Values = nil
					n.expect(seconds, values{"unknown": 60})
				}
				g.Values = readings
				g.Values[energy] += 60 * 50
				n.pass(50)
				n.pass(50)
				n.expect(seconds, values{"unknown": 70, "unallocated": 10})
				n.expect(joules, values{"unknown": 3500, "unallocated": 500})
			})
		})
	}
}

func TestAGPUIsCountedOnceWhenItGetsItsUUID(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		missing := device.GPU{Part: device.Part{UUID: "unknown", Values: device.Values{device.Up: 0}}}
		n := newNode(t, Options{}, missing, missing)
		n.gpus[1].Index = 1
		n.pass(0)

		time.Sleep(step)
		n.gpus[0] = newGPU("GPU-0")
		n.report(&n.gpus[0])
		n.pass(7)
		n.expect(seconds, values{"unhealthy": 30, "unallocated": 10})
		n.expect(joules, values{"unallocated": 70})
	})
}

func TestEnergyCounterFaults(t *testing.T) {
	withGPU(t, Options{}, func(n *node, g *device.GPU) {
		n.pass(100)
		g.Values[energy] = 0 // the driver was loaded again
		n.pass(20)
		n.expect(joules, values{"unallocated": 1200})

		g.Values[energy] = 1e9
		n.pass(0)
		g.Values[energy]--
		n.pass(0)
		n.pass(10)
		n.expect(joules, values{"unallocated": 1300})
	})
}

func TestAGPUWithNoEnergyCounterHasNoJoules(t *testing.T) {
	withGPU(t, Options{}, func(n *node, g *device.GPU) {
		delete(g.Values, energy)
		g.Values["power_watts"] = 70
		n.pass(70)
		n.expect(seconds, values{"unallocated": 10})
		testkit.Equal(t, "series", len(n.series(joules)), 0)
	})
}

func TestAnOwnerGoesOnlyAfterScrapesHaveShownItsEnd(t *testing.T) {
	withGPU(t, Options{Expiry: time.Minute}, func(n *node, _ *device.GPU) {
		run := func() time.Time {
			n.held = allocations{job("7", "0")}
			n.pass(0)
			n.held = nil
			return time.Now()
		}
		created := func() time.Time { return n.series(seconds)["idle 7"].GetCounter().GetCreatedTimestamp().AsTime() }

		began := run()
		time.Sleep(time.Hour)
		testkit.Equal(t, "created", created(), began)
		time.Sleep(time.Minute)
		n.expect(seconds, values{"idle 7": 10})
		time.Sleep(time.Second)
		n.expect(seconds, values{})

		n.pass(0)
		again := run()
		testkit.Equal(t, "created again", created(), again)
	})
}

func TestOwnersPastTheCapAreOtherUntilAPlaceIsFree(t *testing.T) {
	withGPU(t, Options{MaxOwners: 2, Expiry: -1}, func(n *node, _ *device.GPU) {
		for i := range 3 {
			n.held = allocations{job(strconv.Itoa(i), "0")}
			n.pass(0)
		}
		n.expect(seconds, values{"idle 0": 10, "idle 1": 10, "idle other other other": 10})

		for range retirement/step + 1 {
			n.pass(0)
		}
		n.expect(seconds, values{"idle 2": 10, "idle other other other": 10 + retirement.Seconds()})
	})
}
