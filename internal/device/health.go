package device

import "strings"

// The readings that say how a GPU is. Each one's value is a [Remedy].
const (
	// Health is the highest remedy that the GPU or one of its instances needs.
	Health = "health"
	// HealthProblem, a slash and a problem's name make the reading that says why.
	HealthProblem = "health_problem"
)

// Remedy is what has to be done about a GPU. A higher one takes the place of a lower.
// Recordings, alerts and scripts hold these numbers.
type Remedy int

// The remedies.
const (
	Healthy    Remedy = 0
	Inspect    Remedy = 10 // jobs can go on
	RestartJob Remedy = 20
	Reset      Remedy = 30
	Reboot     Remedy = 40
	Replace    Remedy = 50
)

var remedyNames = map[Remedy]string{
	Healthy:    "healthy",
	Inspect:    "have it looked at",
	RestartJob: "restart the job",
	Reset:      "reset the GPU",
	Reboot:     "reboot the node",
	Replace:    "replace the GPU",
}

func (r Remedy) String() string { return remedyNames[r] }

// OutOfService reports a GPU that no job should get before it has been mended.
func (g *GPU) OutOfService() bool { return !g.Up() || Remedy(g.Values[Health]) >= Reset }

// problem is one thing that is wrong with a GPU.
type problem struct {
	name     string
	remedy   Remedy
	instance string // the UUID of the only instance that has it, or ""
}

// The names of problems that come from reported errors are one of these, and the code.
const (
	xidPrefix  = "xid_"
	sxidPrefix = "sxid_"
)

// The problems of a GPU that gives no readings.
var (
	noDriver     = problem{name: "no_driver", remedy: Reboot}
	missing      = problem{name: "missing", remedy: Reboot}
	lost         = problem{name: "lost", remedy: Reboot}
	notAnswering = problem{name: "not_answering", remedy: Reset}
)

var problemMeanings = map[string]string{
	noDriver.name:     "the driver does not answer: it is not loaded, or this process was not given it",
	missing.name:      "it is on the PCI bus, but the driver does not have it",
	lost.name:         "the driver has lost it",
	notAnswering.name: "it does not answer",
}

// DescribeProblem says what a problem's name means. MeaningOf does so for an XID's code.
func DescribeProblem(name string, meaningOf func(code string) string) string {
	if code, isXID := strings.CutPrefix(name, xidPrefix); isXID {
		return "XID " + code + ": " + meaningOf(code)
	}
	if code, isSXID := strings.CutPrefix(name, sxidPrefix); isSXID {
		return "SXid " + code + ": an NVSwitch had a fatal error, so all GPUs and switches need a reset"
	}
	for _, s := range symptoms {
		if s.name == name {
			return s.meaning
		}
	}
	if meaning := problemMeanings[name]; meaning != "" {
		return meaning
	}
	return name
}

// addHealth puts a GPU's problems among its readings, whose maps it must own.
func addHealth(g *GPU, problems []problem) {
	worst := Healthy
	for _, p := range problems {
		worst = max(worst, p.remedy)
		values := g.Values
		if instance := g.instanceWithUUID(p.instance); instance != nil {
			values = instance.Values
		}
		name := HealthProblem + "/" + p.name
		values[name] = max(values[name], float64(p.remedy))
	}
	g.Values[Health] = float64(worst)
}
