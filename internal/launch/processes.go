package launch

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
)

// The states of a process in /proc.
const (
	unknownState  = 0
	runningState  = 'R' // or waiting for a processor
	diskState     = 'D' // as in a page fault
	stoppedState  = 'T'
	debuggedState = 't'
	zombieState   = 'Z'
)

func stateIn(statFile string) byte {
	stat, _ := os.ReadFile(statFile)
	at := bytes.LastIndex(stat, []byte(") ")) + len(") ") // after the name, which may hold anything
	if at < len(") ") || at >= len(stat) {
		return unknownState
	}
	return stat[at]
}

// state returns that of the main thread, which is cheap enough to ask all the time.
func state(pid int) byte { return stateIn(fmt.Sprintf("/proc/%d/stat", pid)) }

// threadStatFiles returns the stat file of each thread of a process, given by its id or as "self".
func threadStatFiles(process string) []string {
	files, _ := filepath.Glob("/proc/" + process + "/task/*/stat")
	return files
}

// threadStates returns the state of each thread that has not ended. The main thread may be one that has.
func threadStates(pid int) []byte {
	var states []byte
	for _, file := range threadStatFiles(strconv.Itoa(pid)) {
		if s := stateIn(file); s != unknownState && s != zombieState {
			states = append(states, s)
		}
	}
	return states
}

func isRunning(pid int) bool { return bytes.IndexByte(threadStates(pid), runningState) >= 0 }

func hasEnded(pid int) bool { return len(threadStates(pid)) == 0 }

func isStopped(pid int) bool { return state(pid) == stoppedState }

// isAwake reports a process that is known to be alive and not stopped.
func isAwake(pid int) bool {
	states := threadStates(pid)
	return len(states) > 0 && !bytes.ContainsAny(states, string([]byte{stoppedState, debuggedState}))
}

// tookOwnGroup reports a command that has made a process group, as timeout does, under a `run` that leads one.
// Started in the place of `run` it would have led that group already, so the signals of that group are still its due.
func tookOwnGroup(command, run int) bool { return leadsGroup(command) && leadsGroup(run) }

func leadsGroup(pid int) bool {
	group, err := syscall.Getpgid(pid)
	return err == nil && group == pid
}
