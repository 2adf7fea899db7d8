package main

import "github.com/alecthomas/kingpin/v2"

// memoryFlag adds the flag for the program's memory limit.
func memoryFlag(*kingpin.CmdClause) {}
