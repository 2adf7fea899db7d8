package device

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// The facts by which a recording's dictionary says which device is which.
const (
	factUUID     = "uuid"
	factIndex    = "index"  // the GPU's, also for an instance
	factParent   = "parent" // an instance's GPU, by UUID
	factProfile  = "profile"
	factInstance = "instance"
	// An XID's device is a GPU. With factInstance, the error was that instance's, and this is its UUID if it is known.
	factInstanceUUID = "instance_uuid"
)

// factSession is the fact of a process that tells one monitor from another. All of a monitor's processes share it.
const factSession = "session"

// A process's dictionary only grows, and pods and instances come and go. So past these sizes
// the encoder ends its process and starts another.
const (
	maxDevices = math.MaxUint8 + 1
	maxNames   = 4096
)

// encoder turns a monitor's findings into batches. A [State] turns them back.
type encoder struct {
	sink     gpulog.Sink
	facts    gpulog.Facts // of each of its processes
	batch    gpulog.Batch // its Process is nil before the first record
	lastName uint32       // the highest id of a name in that process
	rounds   uint32
}

func newEncoder(sink gpulog.Sink, facts gpulog.Facts) *encoder {
	return &encoder{sink: sink, facts: facts}
}

// round sends the readings of a GPU and of its instances.
func (e *encoder) round(g *GPU, at time.Time) {
	e.makeRoom(1 + len(g.Instances))
	e.rounds++
	common := gpulog.Reading{Time: at.UnixNano(), Round: e.rounds}

	common.Device = e.deviceID(gpuFacts(g))
	e.addPart(common, &g.Part)
	for i := range g.Instances {
		instance := &g.Instances[i]
		common.Device = e.deviceID(instanceFacts(g, instance))
		e.addValues(common, Values{Up: 1}) // so that it is recorded even if it has no readings of its own
		e.addPart(common, instance)
	}
	e.send(gpulog.Running)
}

func (e *encoder) addPart(common gpulog.Reading, p *Part) {
	e.addValues(common, p.Values)
	for _, usage := range p.Usage {
		common.Owner = e.batch.Process.InternOwner(ownerFacts(usage.Owner))
		e.addValues(common, usage.Values)
	}
}

func (e *encoder) addValues(r gpulog.Reading, values Values) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		r.Name = e.batch.Process.Intern(name)
		r.Value = values[name]
		e.lastName = max(e.lastName, r.Name, r.Owner)
		e.batch.Readings = append(e.batch.Readings, r)
	}
}

func (e *encoder) xid(g *GPU, x XID) {
	e.makeRoom(1)
	record := gpulog.XID{
		Time:    x.Time.UnixNano(),
		Code:    x.Code,
		Meaning: e.batch.Process.Intern(x.Meaning),
		Count:   1,
		Device:  e.deviceID(placeFacts(g, x.Place)),
	}
	record.SetBlame(e.batch.Process, x.Blame)
	e.lastName = max(e.lastName, record.Meaning, record.Process, record.Users)
	e.batch.XIDs = append(e.batch.XIDs, record)
	e.send(gpulog.Running)
}

// makeRoom sees to it that there is a process, with room for so many more devices.
func (e *encoder) makeRoom(devices int) {
	p := e.batch.Process
	if p != nil && len(p.Devices)+devices <= maxDevices && e.lastName < maxNames {
		return
	}
	e.end()
	e.batch.Process = gpulog.NewProcess(e.facts)
	e.lastName = 0
}

// end sends the last batch of the present process.
func (e *encoder) end() {
	if e.batch.Process != nil {
		e.send(gpulog.Clean)
	}
}

func (e *encoder) send(exit gpulog.Exit) {
	e.batch.Status = gpulog.Status{Time: time.Now().UnixNano(), Exit: exit}
	e.sink.Consume(&e.batch)
	e.batch.Reset()
}

// deviceID returns a device's id in the dictionary. An entry travels only once, so new facts get a new id.
func (e *encoder) deviceID(facts gpulog.Facts) uint8 {
	devices := e.batch.Process.Devices
	for id, known := range devices {
		if known[factUUID] == facts[factUUID] && maps.Equal(known, facts) {
			return id
		}
	}
	id := uint8(len(devices))
	devices[id] = facts
	return id
}

func gpuFacts(g *GPU) gpulog.Facts {
	facts := gpulog.Facts{factUUID: cmp.Or(g.UUID, UnknownUUID), factIndex: strconv.Itoa(g.Index)}
	maps.Copy(facts, g.Facts)
	return facts
}

func placeFacts(g *GPU, place Place) gpulog.Facts {
	facts := gpuFacts(g)
	if place.IsSet {
		facts[factInstance] = strconv.Itoa(place.ID)
		facts[factInstanceUUID] = place.UUID
	}
	return facts
}

// placeIn undoes placeFacts.
func placeIn(facts gpulog.Facts) Place {
	id := InstanceID{IsSet: facts[factInstance] != "", ID: facts.Int(factInstance)}
	return Place{InstanceID: id, UUID: text.Label(facts[factInstanceUUID])}
}

func instanceFacts(g *GPU, instance *Part) gpulog.Facts {
	return gpulog.Facts{
		factUUID:     instance.UUID,
		factIndex:    strconv.Itoa(g.Index),
		factParent:   g.UUID,
		factProfile:  instance.Profile,
		factInstance: strconv.Itoa(instance.Instance),
	}
}

func ownerFacts(o pods.Owner) gpulog.Facts {
	return gpulog.Facts{"workload": o.Workload, "namespace": o.Namespace, "pod": o.Pod, "hpc_job": o.Job}
}
