// Package bench holds the benchmarks that need no GPU. Each runs its baseline beside it:
//
//	go test ./bench -bench . -cpu 1
package bench
