package ptx

// opaque is a kind of instruction that has effects which no probe records.
type opaque struct {
	name  string // "" for an instruction that probes follow in full
	hides string // those effects, with spaces between
}

// The effects, as package tracegen names them. Each analysis depends on only some.
const (
	globalAccesses = "global"
	sharedAccesses = "shared"
	threadOrder    = "order" // which thread waits for which
	work           = "work"  // arithmetic

	allAccesses = globalAccesses + " " + sharedAccesses
	allButWork  = allAccesses + " " + threadOrder
	everything  = allButWork + " " + work
)

// hiddenBy has the instructions that are opaque in all of their forms.
var hiddenBy = map[string]string{
	"mma":                  work,
	"wgmma":                work + " " + sharedAccesses,
	"tcgen05":              work + " " + sharedAccesses + " " + threadOrder,
	"wmma":                 work + " " + allAccesses,
	"tex":                  globalAccesses,
	"tld4":                 globalAccesses,
	"suld":                 globalAccesses,
	"sust":                 globalAccesses,
	"sured":                globalAccesses,
	"discard":              globalAccesses,
	"multimem":             allButWork,
	"tensormap":            allButWork,
	"clusterlaunchcontrol": sharedAccesses + " " + threadOrder,
	"mbarrier":             threadOrder,
	"membar":               threadOrder,
	"fence":                threadOrder,
}

// opaque says what probes miss of an instruction. One that is not understood may do anything.
func (o *op) opaque() opaque {
	d := o.definition()
	switch {
	case d == nil:
		return opaque{name: "the unknown instruction " + o.opcode(), hides: everything}
	case hiddenBy[o.name] != "":
		return opaque{name: o.name, hides: hiddenBy[o.name]}
	case o.is("call"):
		return opaque{name: "calls to device functions", hides: everything}
	case o.is("cp"):
		return o.opaqueCopy()
	case d.class == memory:
		return o.opaqueAccess()
	case o.is("bar", "barrier") && o.has("cluster"):
		return opaque{name: "cluster barriers", hides: threadOrder}
	case o.is("bar", "barrier") && !o.isWarpBarrier() && !o.isBlockBarrier():
		return opaque{name: "partial barriers", hides: threadOrder}
	}
	return opaque{}
}

func (o *op) opaqueCopy() opaque {
	switch {
	case o.has("commit_group", "wait_group", "wait_all"):
		return opaque{}
	case o.has("bulk"):
		return opaque{name: "cp.async.bulk", hides: allButWork}
	case o.has("mbarrier"):
		return opaque{name: "mbarrier", hides: threadOrder}
	}
	// Its load gets a probe. Its store happens at some later time.
	return opaque{name: "cp.async", hides: sharedAccesses}
}

func (o *op) opaqueAccess() opaque {
	switch {
	case o.has("bulk"):
		return opaque{name: o.name + ".bulk", hides: sharedAccesses}
	case o.has("async"):
		return opaque{name: o.name + ".async", hides: allButWork}
	case o.has("shared::cluster"):
		return opaque{name: "accesses across a cluster", hides: sharedAccesses + " " + threadOrder}
	case o.has("acquire", "release", "acq_rel"):
		return opaque{name: "acquires and releases", hides: threadOrder}
	}
	return opaque{}
}
