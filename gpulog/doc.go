// Package gpulog holds the records that GPU workloads produce, and reads and writes the files that carry them.
//
// A [Folder] drains the log files of running processes, and [Read] decodes a saved log or a recording. Both hand
// [Batch] values to a [Sink]. A [Writer] produces a log file, and a [Recorder] a recording.
//
// Times are Unix nanoseconds unless a field says otherwise. docs/format.md specifies the bytes.
package gpulog
