package main

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/alecthomas/kingpin/v2"
)

// flagAliases are dcgm-exporter's other names for flags.
var flagAliases = map[string]string{
	"rbmn":               "replace-blanks-in-model-name",
	"v":                  "version",
	"web-systemd-socket": "web.systemd-socket",
}

// respell turns the forms that Go's flag package takes, and so dcgm-exporter, into kingpin's: a name after one dash or
// two, "-f=FILE", and "-k=false". It leaves `run` alone, and whatever it does not know.
func respell(args []string, app *kingpin.Application) []string {
	args = slices.Clone(args)
	command := ""
	for i := 0; i < len(args) && args[i] != "--" && command != "run"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			command = cmp.Or(command, args[i])
			continue
		}

		name, value, hasValue := strings.Cut(strings.TrimPrefix(args[i][1:], "-"), "=")
		flag := findFlag(app, command, cmp.Or(flagAliases[name], name))
		switch {
		case flag == nil:
		case hasValue:
			args[i] = spellWithValue(flag, value)
		case flag.IsBoolFlag():
			args[i] = "--" + flag.Name
		default:
			args[i] = "--" + flag.Name
			i++ // its value
		}
	}
	return args
}

// findFlag returns a command's flag by its long or its short name, or nil.
func findFlag(app *kingpin.Application, command, name string) *kingpin.FlagModel {
	cmd := cmp.Or(app.GetCommand(command), app.GetCommand("serve"))
	for _, flag := range slices.Concat(cmd.Model().Flags, app.Model().Flags) {
		if flag.Name == name || flag.Short != 0 && string(flag.Short) == name {
			return flag
		}
	}
	return nil
}

func spellWithValue(flag *kingpin.FlagModel, value string) string {
	on, err := strconv.ParseBool(value)
	switch {
	case !flag.IsBoolFlag() || err != nil:
		return "--" + flag.Name + "=" + value
	case on:
		return "--" + flag.Name
	default:
		return "--no-" + flag.Name
	}
}
