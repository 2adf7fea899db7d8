package ptx

import (
	"cmp"
	"regexp"
	"strings"
)

// Probes take registers, and a kernel that has more may no longer launch. So it gets a cap, which has to be high enough
// for its widest instruction.

const (
	maxBlockThreads = 1024
	// A multiprocessor has 4 schedulers. Each has 512 registers for each lane, and gives them to its warps in eights.
	schedulers         = 4
	schedulerRegisters = 512
	registerUnit       = 8
	mostRegisters      = 255
	// fullOccupancyRegisters lets a multiprocessor hold as many threads as it ever does.
	fullOccupancyRegisters = 32
)

// spareRegisters is what ptxas 12.9 and 13.2 ask for besides an instruction's vectors, which cannot be spilled.
var spareRegisters = map[string]int{"wgmma": 26, "tcgen05": 18}

var (
	ownCapSyntax = regexp.MustCompile(`\.maxnreg\s+(\w+)`)
	// blockSizeSyntax matches a bound on a block's size. Its groups are the three dimensions.
	blockSizeSyntax = regexp.MustCompile(`\.(?:maxntid|reqntid)\s+(\w+)(?:\s*,\s*(\w+))?(?:\s*,\s*(\w+))?`)
	vectorSyntax    = regexp.MustCompile(`\{[^}]*\}`)
)

// leastRegisters returns the lowest cap under which an instruction assembles, or 0 if any will do.
func (o *op) leastRegisters() int {
	least := spareRegisters[o.name]
	if least == 0 {
		return 0
	}
	for _, vector := range vectorSyntax.FindAllString(o.operands, -1) {
		least += 1 + strings.Count(vector, ",")
	}
	if o.has("sp") {
		least++ // for the metadata of a sparse matrix
	}
	return least
}

// registerCap returns the .maxnreg to add to the kernel, or 0 for none. Of two such directives, the later holds.
func (k *kernel) registerCap() int {
	ownCap := 0
	for _, match := range ownCapSyntax.FindAllStringSubmatch(k.heading.text, -1) {
		ownCap = number(match[1])
	}
	threads, isBounded := k.mostThreads()
	asked := k.module.options.Registers

	var limit int
	switch {
	case k.isCooperative:
		// All of its blocks must be resident at once.
		limit = cmp.Or(asked, fullOccupancyRegisters)
	case isBounded && ownCap == 0:
		return 0 // ptxas keeps to the bound
	case isBounded:
		limit = registersFor(threads)
	default:
		limit = cmp.Or(asked, registersFor(threads))
	}

	limit = max(limit, sameOccupancy(k.leastRegisters))
	limit = min(limit, cmp.Or(ownCap, mostRegisters))
	if isBounded {
		limit = min(limit, registersFor(threads))
	}
	if limit == ownCap {
		return 0
	}
	return limit
}

// mostThreads returns the size of the largest block that the kernel allows, and whether it states that.
func (k *kernel) mostThreads() (threads int, isBounded bool) {
	match := blockSizeSyntax.FindStringSubmatch(k.heading.text)
	if match == nil {
		return maxBlockThreads, false
	}
	threads = 1
	for _, dimension := range match[1:] {
		threads = min(threads*max(number(dimension), 1), maxBlockThreads)
	}
	return threads, true
}

// registersFor returns the most registers with which a block of so many threads launches.
func registersFor(threads int) int {
	warpsOnScheduler := divideUp(threads, warpSize*schedulers)
	return min(schedulerRegisters/warpsOnScheduler/registerUnit*registerUnit, mostRegisters)
}

// sameOccupancy returns the most registers with which as many warps fit as with the given number. For 0 it returns 0.
func sameOccupancy(registers int) int {
	if registers == 0 {
		return 0
	}
	allocated := divideUp(min(registers, mostRegisters), registerUnit) * registerUnit
	return registersFor(schedulerRegisters / allocated * schedulers * warpSize)
}

func divideUp(a, b int) int { return (a + b - 1) / b }
