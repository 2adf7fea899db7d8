package device

// Health is the reading that says what a GPU needs, as a [Remedy].
const Health = "health"

// Remedy is what has to be done about a GPU. A higher one takes the place of a lower.
// Recordings, alerts and scripts hold these numbers.
type Remedy int

// The remedies.
const (
	Healthy    Remedy = 0
	Inspect    Remedy = 10 // it works, but below its best
	RestartJob Remedy = 20
	Reset      Remedy = 30
	Reboot     Remedy = 40
	Replace    Remedy = 50
)

// OutOfService reports a GPU that no job should get before it has been mended.
func (g *GPU) OutOfService() bool { return !g.Up() || Remedy(g.Values[Health]) >= Reset }
