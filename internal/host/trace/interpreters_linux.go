//go:build linux && (amd64 || arm64)

package trace

import (
	"slices"
	"strings"
)

// interpreter describes the command line of a program that runs scripts.
// Only such a list can tell `sh run.sh` from `cat run.sh`.
type interpreter struct {
	noScript   string   // the letters of options with which it runs no file, such as -c
	valued     string   // the letters of options whose value is the rest of the word, or else the next word
	attached   string   // the letters of options whose value can only be the rest of the word
	names      byte     // if set, the letter of the option whose value is the script
	needsNames bool     // an operand is never the script
	longNone   []string // as noScript, for long options
	longValued []string // as valued, for long options
	isShell    bool     // "-" ends the options, and "+" turns one off
	subcommand string   // a word that may come before the script
}

// interpreterNamed returns the interpreter of that name, which may end in a version.
func interpreterNamed(name string) (interpreter, bool) {
	switch strings.TrimRight(name, "0123456789.-") {
	case "sh", "ash", "dash", "bash", "ksh", "mksh", "zsh", "fish":
		return interpreter{
			isShell: true, noScript: "csnD", valued: "oO",
			longNone: []string{"command"}, longValued: []string{"rcfile", "init-file"},
		}, true
	case "python", "pypy":
		return interpreter{noScript: "cm", valued: "WX", longValued: []string{"check-hash-based-pycs"}}, true
	case "perl":
		return interpreter{noScript: "eEc", valued: "I", attached: "MmCDFVdix"}, true
	case "ruby":
		return interpreter{noScript: "ec", valued: "IrCE", attached: "FWix"}, true
	case "node", "nodejs", "bun":
		return interpreter{
			noScript: "epc", valued: "rC", subcommand: "run",
			longNone:   []string{"eval", "print", "check"},
			longValued: []string{"require", "import", "loader", "experimental-loader", "conditions", "env-file", "preload", "title"},
		}, true
	case "deno":
		return interpreter{valued: "c", subcommand: "run", longValued: []string{"config", "import-map"}}, true
	case "php":
		return interpreter{noScript: "rlsw", valued: "cdz", names: 'f'}, true
	case "lua", "luajit":
		return interpreter{valued: "el"}, true
	case "awk", "gawk", "mawk", "nawk":
		return interpreter{valued: "Fv", names: 'f', needsNames: true}, true
	case "tclsh", "expect", "Rscript", "julia":
		return interpreter{noScript: "ec"}, true
	}
	return interpreter{}, false
}

// scriptOperand returns the argument that names the script of a program with those names, or "" if there is none.
func scriptOperand(names, args []string) string {
	if names[0] == "busybox" && len(args) > 0 {
		names, args = args[:1], args[1:]
	}
	for _, name := range names {
		if in, found := interpreterNamed(name); found {
			return in.script(args)
		}
	}
	return ""
}

func (in interpreter) script(args []string) string {
	// next takes the next argument, or "" if there is none.
	next := func() (arg string) {
		if len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		return arg
	}
	for len(args) > 0 {
		arg := next()
		long, isLong := strings.CutPrefix(arg, "--")
		long, _, hasValue := strings.Cut(long, "=")
		isOption := strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+")
		switch {
		case in.isShell && arg == "-":
			return next()
		case in.isShell && arg == "+n":
		case arg == "-", arg == "", isLong && slices.Contains(in.longNone, long), in.needsNames && (!isOption || arg == "--"):
			return ""
		case arg == "--":
			return next()
		case arg == in.subcommand:
		case !isOption:
			return arg
		case isLong && !hasValue && slices.Contains(in.longValued, long):
			next()
		case !isLong:
			// The first letter that means something here ends a group such as -ec.
			at := strings.IndexAny(arg, in.noScript+in.valued+in.attached+string(in.names))
			if at < 0 || strings.IndexByte(in.attached, arg[at]) >= 0 {
				continue
			}
			if strings.IndexByte(in.noScript, arg[at]) >= 0 {
				return ""
			}
			value := arg[at+1:]
			if value == "" {
				value = next()
			}
			if in.isShell && arg[0] == '-' && value == "noexec" {
				return ""
			}
			if arg[at] == in.names {
				return value
			}
		}
	}
	return ""
}
