package gpulog

import (
	"crypto/rand"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
)

// OwnFacts describes this process as a producer would.
func OwnFacts() Facts {
	facts := CommandFacts(os.Args, os.Environ())
	facts["session"], facts["pid"] = rand.Text(), strconv.Itoa(os.Getpid())
	facts["host"], _ = os.Hostname()
	return facts
}

// CommandFacts returns what names a process: its program, Python's script or module, and a few
// variables. The rest may hold secrets, which is why libgpulog makes the same choice before it writes.
func CommandFacts(args, environment []string) Facts {
	facts := Facts{}
	for _, pair := range environment {
		if name, value, _ := strings.Cut(pair, "="); slices.Contains(variables, name) {
			facts[name] = value
		}
	}
	if len(args) == 0 {
		return facts
	}
	facts["program"] = args[0]
	for i := 1; i < len(args) && strings.HasPrefix(path.Base(args[0]), "python"); i++ {
		arg := args[i]
		switch flag := strings.IndexAny(arg, "mc"); {
		case !strings.HasPrefix(arg, "-"):
			facts["script"] = arg
		case arg == "-W" || arg == "-X":
			i++
			continue
		case arg == "-":
		case flag < 0 || strings.ContainsAny(arg[1:2], "-WX"):
			continue
		case arg[flag] == 'm' && flag+1 < len(arg):
			facts["module"] = arg[flag+1:]
		case arg[flag] == 'm' && i+1 < len(args):
			facts["module"] = args[i+1]
		}
		break
	}
	return facts
}
