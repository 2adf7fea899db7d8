package facts

import "strings"

// target is what a Python interpreter was asked to run. It is zero for standard input, and for another program.
type target struct {
	kind targetKind
	text string
}

type targetKind string

const (
	script targetKind = "script"
	module targetKind = "module" // -m
	code   targetKind = "code"   // -c, which may hold secrets and is never a fact
)

// isWorker reports whether multiprocessing started the process, as a worker or as a server that forks workers.
func (t target) isWorker() bool {
	return t.kind == code && strings.HasPrefix(t.text, "from multiprocessing.")
}

func isPython(program string) bool {
	name := program[strings.LastIndexByte(program, '/')+1:]
	return strings.HasPrefix(name, "python")
}

// pythonTarget reads a command line as Python does, up to the argument that says what to run.
func pythonTarget(args []string) target {
	if len(args) == 0 || !isPython(args[0]) {
		return target{}
	}

	for rest := args[1:]; len(rest) > 0; {
		arg := rest[0]
		rest = rest[1:]
		switch {
		case arg == "-":
			return target{}
		case arg == "--":
			return scriptAfterOptions(rest)
		case !strings.HasPrefix(arg, "-"):
			return target{kind: script, text: arg}
		}

		option, value := optionWithValue(arg)
		if option != "" && value == "" && len(rest) > 0 {
			value = rest[0]
			rest = rest[1:]
		}
		switch {
		case option == "m" && value == "":
			return target{}
		case option == "m":
			return target{kind: module, text: value}
		case option == "c":
			return target{kind: code, text: value}
		}
	}
	return target{}
}

// scriptAfterOptions takes the arguments after "--", where a script's name may start with a dash.
func scriptAfterOptions(args []string) target {
	if len(args) == 0 || args[0] == "-" {
		return target{}
	}
	return target{kind: script, text: args[0]}
}

// optionWithValue returns the option in arg that takes a value, if there is one. Short options can share an argument,
// as in "-um". The value is the rest of arg. If that is empty, the value is the next argument.
func optionWithValue(arg string) (option, value string) {
	if arg == "--check-hash-based-pycs" {
		return arg, ""
	}
	at := strings.IndexAny(arg, "cmWX")
	if at < 0 || strings.HasPrefix(arg, "--") {
		return "", ""
	}
	return arg[at : at+1], arg[at+1:]
}
