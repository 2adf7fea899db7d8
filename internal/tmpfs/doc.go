// Package tmpfs tells whether files live in memory, which is the only place that a GPU can write a log to.
package tmpfs
