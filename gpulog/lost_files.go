package gpulog

// LostFiles counts log files that were never read, or not to their end. How many records they held is not known.
// Only a monitor makes them: see [Process.IsMonitor].
type LostFiles struct {
	Time   int64 `gpulog:"time"` // when the exporter learned of them
	Count  uint64
	Reason FileReason
	_      [7]byte
}

// FileReason says why a log file was lost. A later release may write a reason that is not listed.
type FileReason uint8

// The reasons for the loss of a log file.
const (
	OverBudget FileReason = iota // there was no room for it or for one of its segments, or it made way for another
	Unreadable                   // it was cut, sparse, not a plain file, or from a newer format
	Removed                      // someone removed it, or its folder, before an exporter had opened it
)

func (r FileReason) String() string { return codeName(r, "budget", "unreadable", "removed") }

var lostFilesRules = rules[LostFiles]{fold: foldLostFiles, onlyInRecordings: true}

func foldLostFiles(t *totals, lost []LostFiles, _ *Process) {
	sums := indexOf[FileReason](t, &t.LostFiles)
	for _, files := range lost {
		sum := sums.at(files.Reason, LostFiles{Reason: files.Reason})
		sum.Time = files.Time
		sum.Count += files.Count
	}
}
