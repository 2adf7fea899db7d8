package gpulog

// Collective is about calls of one operation of NCCL's on one communicator. One record says that calls were made, and
// another that some have ended and how long they took. Not every call gets the second.
type Collective struct {
	Start, End   int64  `gpulog:"time"` // on the device if [CollectiveTimed]; else both are when the last was called
	Communicator uint64 // NCCL's hash of it, which is the same in all its ranks
	Sequence     uint64 // the number of the last of the calls, from 1; 0 for a send or a receive
	Bytes        uint64 // of all the calls; for an operation that gathers or scatters, of all ranks' parts together
	Calls        uint32
	Rank, Ranks  uint32 // the process's rank in the communicator, and the communicator's size
	Operation    Operation
	Flags        CollectiveFlags
	_            [2]byte
}

// Operation is a kind of collective. Each has its own sequence numbers.
type Operation uint8

// The operations.
const (
	OtherOperation Operation = iota
	AllReduce
	AllGather
	ReduceScatter
	Broadcast
	Reduce
	Send
	Receive
	AllToAll
	Gather
	Scatter
	operations
)

func (o Operation) String() string {
	return codeName(o, Other, "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "send", "receive",
		"all_to_all", "gather", "scatter")
}

// CollectiveFlags say what a [Collective] record tells.
type CollectiveFlags uint8

// The flags of a collective.
const (
	// CollectiveTimed marks calls that have ended. An earlier record has counted them. Their time includes waiting for
	// the other ranks.
	CollectiveTimed CollectiveFlags = 1 << iota
	// CollectiveFolded marks the sum of several timed calls. Only the difference between its times has a meaning.
	CollectiveFolded
	// CollectiveAllTimed says that the process has so far timed every collective, those in graphs too, and not a sample.
	// Once it cannot, none of its later records has the flag, and the sum of its times falls short.
	CollectiveAllTimed
)

var collectiveRules = rules[Collective]{valid: (*Collective).valid, fold: foldCollectives, pooled: true}

func (c *Collective) valid(*Process) bool {
	return c.Operation < operations && c.Rank < c.Ranks && c.Start <= c.End
}

// foldCollectives sums the calls, and apart from them the timed calls, of each operation on each communicator.
func foldCollectives(t *totals, records []Collective, _ *Process) {
	sums := indexOf[Collective](t, &t.Collectives)
	for _, c := range records {
		key := Collective{Communicator: c.Communicator, Rank: c.Rank, Ranks: c.Ranks, Operation: c.Operation, Flags: c.Flags}
		timed := c.Flags&CollectiveTimed != 0
		if timed {
			key.Flags |= CollectiveFolded
		}
		if sums.find(key) == nil && t.room.left < forNames {
			t.room.shed++
			key.Communicator = 0
		}

		sum := sums.at(key, key)
		sum.Sequence = max(sum.Sequence, c.Sequence)
		sum.Bytes += c.Bytes
		sum.Calls += c.Calls
		if timed {
			sum.End += c.End - c.Start
		} else {
			sum.Start = c.Start
			sum.End = c.End
		}
		sums.restartIfFull(key, sum.Calls)
	}
}
