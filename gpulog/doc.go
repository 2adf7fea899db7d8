// Package gpulog holds the records that GPU workloads produce and the files that carry them.
//
// A [Folder] drains the log files of running processes, [Read] decodes a saved log or a
// recording, and both hand [Batch] values to a [Sink]. A [Writer] produces a log file and a
// [Recorder] a recording. docs/format.md specifies the bytes.
package gpulog
