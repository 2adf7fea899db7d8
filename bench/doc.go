// Package bench holds the benchmarks that need no GPU. One that has a baseline runs it beside our code.
// docs/performance.md has their figures.
//
//	go test ./bench -run xx -bench . -cpu 1
package bench
