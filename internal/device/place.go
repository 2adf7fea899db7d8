package device

import "slices"

// InstanceID says which GPU instance had an error. The zero one stands for the whole GPU.
type InstanceID struct {
	IsSet bool
	ID    int
}

// Place is where on a GPU an error was.
type Place struct {
	InstanceID
	UUID string // of the first compute instance there, if the GPU's last read showed one
}

func (g *GPU) placeOf(id InstanceID) Place {
	i := slices.IndexFunc(g.Instances, func(p Part) bool { return id.IsSet && p.Instance == id.ID })
	if i < 0 {
		return Place{InstanceID: id}
	}
	return Place{InstanceID: id, UUID: g.Instances[i].UUID}
}

func (g *GPU) instanceWithUUID(uuid string) *Part {
	i := slices.IndexFunc(g.Instances, func(p Part) bool { return p.UUID == uuid })
	if i < 0 {
		return nil
	}
	return &g.Instances[i]
}

// within returns the GPU as far as an error in one place concerns it.
func (g *GPU) within(id InstanceID) *GPU {
	narrowed := *g
	isElsewhere := func(p Part) bool { return id.IsSet && p.Instance != id.ID }
	narrowed.Instances = slices.DeleteFunc(slices.Clone(g.Instances), isElsewhere)
	return &narrowed
}

// isConcerned reports whether an error in a place concerns a part. Ids are used again, so the UUID decides if it can.
func (g *GPU) isConcerned(part *Part, by Place) bool {
	if !by.IsSet || part.UUID == g.UUID {
		return true
	}
	return by.ID == part.Instance && (by.UUID == "" || g.instanceWithUUID(by.UUID) != nil)
}

// XIDsOf returns the latest errors that concern one part of a GPU: its own, and those of the whole GPU.
func (g *GPU) XIDsOf(part *Part) []XID {
	return slices.DeleteFunc(slices.Clone(g.XIDs), func(x XID) bool { return !g.isConcerned(part, x.Place) })
}

// XIDCountsOf counts all such errors, by code.
func (g *GPU) XIDCountsOf(part *Part) map[uint32]int {
	counts := map[uint32]int{}
	for kind, count := range g.XIDCounts {
		if g.isConcerned(part, kind.Place) {
			counts[kind.Code] += count.Errors
		}
	}
	return counts
}
