package helptext

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// layouts are those that no program of tests/fast/inventory prints, with the commands in each.
var layouts = map[string]string{
	"Commands to view or change the current version:\n  use   Use":                                                                                                                     "use[]",
	"Usage: x\n\n  Commands to view or change the current version:\n    use   Use\n  Commands to set options:\n    set   Set":                                                          "use[] set[]",
	"Commands to view or change the version that a new shell starts with:\n  use   Use":                                                                                                "use[]",
	"All commands:\n\n    a, b, c,\n    d, e-f":                                                                                                                                        "a[] b[] c[] d[] e-f[]",
	"\x1b[1mUsage:\x1b[0m x <COMMAND>\r\n\r\n\x1b[1mCommands:\x1b[0m\r\n  \x1b[1mremove\x1b[0m  Remove it, in words\r\n          that wrap [aliases: rm, del]\r\n  sync, -S  Sync\r\n": "remove[rm del] sync[-S]",
	"Commands:\n    build, b    Compile\n    ...         See all\n\nSee more.":                                                                                                         "build[b]",
	"USAGE\n  x <command>\n\nCORE COMMANDS\n  auth:   Log in\n  pr:     Review\n\nEXAMPLES\n  x pr":                                                                                    "auth[] pr[]",
	"Usage:  x COMMAND\n\nManagement Commands:\n  buildx*   Build\n\nOptions:\n  -D   Debug":                                                                                           "buildx[]",
	"Basic Commands (Beginner):\n  create   Make\n\nUsage:\n  x [flags]":                                                                                                               "create[]",
	"usage: x [-h] {red,green} [files ...]\n\npositional arguments:\n  {red,green}\n  files":                                                                                           "",
	"Example commands:\n  x y\n\nIt runs commands\n  in order":                                                                                                                         "",
	"Usage:\n  x [command]\n\nAvailable Commands:\n  a-very-long-name Does it\n\nFlags:\n  -h, --help   help for x":                                                                    "a-very-long-name[]",
}

func TestLayouts(t *testing.T) {
	for text, want := range layouts {
		var got []string
		for _, c := range parse(text, nil).commands {
			got = append(got, fmt.Sprint(c.Name, c.Aliases))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q, from\n%s", got, want, text)
		}
	}
}

func TestRuns(t *testing.T) {
	root := FromList("get\nset\nkey list")
	root.LearnFlags("Options:\n  -h, --host <HOST>  Where\n  -v   More\n      --keep WHEN[=\"always\"]   Keep\n  --color / --no-color  Tint\n")
	for line, want := range map[string]string{
		"-h set get": "get", "-vh set get": "get", "-vhset get": "get", "--host=set get": "get", "--keep set get": "set",
		"--no-color set get": "set", "--unknown value get": "get", "--unknown get": "get", "key -v list": "key list",
		"get --help": "", "get -- --help": "get", "get --host --help": "get", "name get": "", "key help list": "", "get help": "get",
	} {
		if got := root.Resolve(strings.Fields(line)); got != want {
			t.Errorf("%s runs %q, want %q", line, got, want)
		}
	}
}

func TestFlagsAreReadFromACommandLine(t *testing.T) {
	root := FromList("get")
	root.LearnFlags("Options:\n  -h, --help  Help\n  -v,    --verbose  More\n  -o FILE, --out FILE  To\n  -ln str\n  --tint / --no-tint  Colour\n")
	root.Commands[0].LearnFlags("usage: x get [-a | -b] [-k|--key <key>]\n  -v, --verbose  More\n")
	if got := strings.Join(root.AllFlags(), ","); got != "--verbose,--out,-ln,--tint,--no-tint,get -a,get -b,get --key" {
		t.Errorf("the flags are %s", got)
	}
	for line, want := range map[string]string{
		"-vo -ln get": "--verbose,--out", "-ov": "--out", "--ln=x -out=y": "-ln,--out", "--no-tint": "--no-tint", "-a": "",
		"get -v -ak -b": "--verbose,get -a,get --key", "get -- -a": "", "-v get --help": "",
	} {
		if _, got := root.Read(strings.Fields(line)); strings.Join(got, ",") != want {
			t.Errorf("%s gives %q, want %q", line, got, want)
		}
	}
}

func TestTheCrawlIsBoundedInWidth(t *testing.T) {
	_, err := Crawl(t.Context(), func(_ context.Context, args []string) (string, error) {
		text := fmt.Sprintln(args, "\nCommands:")
		for i := range 50 {
			text += fmt.Sprintf("  c%d\n", i)
		}
		return text, nil
	}, 2)
	if err == nil || !strings.Contains(err.Error(), "more than 2000 commands") {
		t.Fatal(err)
	}
}

// FuzzParse holds that no help makes the crawl pass a flag, or two words, as a command.
func FuzzParse(f *testing.F) {
	for text := range layouts {
		f.Add(text)
	}
	f.Add("usage: git a\n   or: git a b [-C <x>]\nwork\n   clone  Copy")
	f.Add("usage: x {a,--b} ...\nt:\n  {a,--b}\n    a (c)  d")
	f.Fuzz(func(t *testing.T, text string) {
		for _, c := range slices.Concat(parse(text, nil).commands, parse(text, []string{"a"}).commands) {
			if c.Name == "" || c.Name[0] == '-' || strings.ContainsAny(c.Name, " \t\n\x00") {
				t.Errorf("%q is no command", c.Name)
			}
		}
		FromList(text).Resolve(strings.Fields(text))
	})
}
