//go:build linux

package trace_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/journey/journey/internal/testkit"
)

// change is a way to read files, and a change that alters what is read. In reads, @ stands for a
// folder of the change's own, and apply runs there. See fixture for what it holds.
type change struct {
	name   string
	reads  string // the steps of a checkpoint, which leave the file out
	apply  string
	onHost bool // the folder is outside the repository
	parent bool // the steps are those of the checkpoint's parent
}

const fixture = `mkdir -p d/deep empty early late; echo 'echo one' >f; echo 'echo other' >other; chmod +x f other
echo a >d/a.txt; echo b >d/deep/b.txt; ln -s f link; ln -s d folder; ln -s nowhere dangling
printf '#!/bin/sh\necho late\n' >late/tool; cp late/tool early/inert; sed s/late/later/ late/tool >late/inert; chmod +x late/*; chmod -x early/inert`

func printing(script string) string {
	return shell("(" + script + ") >out 2>/dev/null || echo failed >out")
}

func allChanges() (all []change) {
	readers := []change{
		{name: "a program", reads: printing("cat @/f")},
		{name: "a static program", reads: printing("busybox cat @/f")},
		{name: "a sourced library", reads: printing(". @/f")},
		{name: "an executed script", reads: printing("@/f")},
		{name: "a symlink of the repository", reads: printing("cat @/link")},
		{name: "a symlink of the box", reads: printing("ln -s @ in; cat in/f; rm in")},
		{name: "a relative path", reads: printing("cd @/d; cat ../f")},
		{name: "an orphan", reads: shell("mkfifo pipe; (setsid sh -c 'cat \"$0\" >pipe' @/f &); cat pipe >out; rm pipe")},
		{name: "an archive", reads: printing("tar -C @ -chf - f | tar -xOf -")},
		{name: "a path that is worked out", reads: printing("cat @/$(echo g | tr g f)")},
		{name: "an expression", reads: shell("ln -s @ in") + "save = { text = 'read(\"in/f\")' }\n" + shell("rm in; echo {text} >out")},
		{name: "a copy", reads: "[[steps]]\ntype = 'copy'\nfrom = '@/f'\nto = 'got'\n" + printing("cat got")},
		{name: "a copy through the box", reads: shell("ln -s @ in") + "[[steps]]\ntype = 'copy'\nfrom = '{project}/in/f'\nto = 'got'\n" + printing("cat got")},
		{name: "a parent", reads: printing("cat @/f"), parent: true},
		{name: "a script on the host", reads: printing("cat @/f"), onHost: true},
		{name: "an untraced script", reads: "trace = false\n" + printing("cat @/f")},
	}
	for _, c := range readers {
		reader := c.name
		for _, edit := range [][2]string{
			{"is appended to", "echo 'echo more' >>f"},
			{"keeps its size and time", "cp -p f old; echo 'echo two' >f; touch -r old f"},
			{"is replaced", "mv other f"},
			{"is removed", "rm f"},
			{"becomes a symlink", "ln -sf other f"},
		} {
			c.name, c.apply = "the file of "+reader+" "+edit[0], edit[1]
			all = append(all, c)
		}
	}
	for _, c := range [][3]string{
		{"an absent file appears", "test -e @/new", "touch new"},
		{"an absent folder appears", "cat @/new/f", "mkdir new; cp f new"},
		{"a file that was only tested goes", "test -f @/f", "rm f"},
		{"a file becomes a folder", "test -f @/f", "rm f; mkdir f"},
		{"a folder becomes a file", "cd @/empty", "rmdir empty; touch empty"},
		{"a file is emptied", "test -s @/f", ": >f"},
		{"a file is no longer executable", "test -x @/f", "chmod -x f"},
		{"a file becomes writable for all", "cp -p @/d/a.txt a; stat -c %a a", "chmod 666 d/a.txt"},
		{"a folder's mode changes", "cp -a @/d d; stat -c %a d", "chmod 700 d"},
		{"a listed folder gains a file", "ls @/empty", "touch empty/new"},
		{"a listed folder gains a hidden file", "ls -A @/d", "touch d/.new"},
		{"a match of a glob is renamed", "cd @/d; echo *.txt", "mv d/a.txt d/z.txt"},
		{"a deep file is added", "cd @; find d | sort", "touch d/deep/new"},
		{"a deep file is edited", "grep -rh . @/d | sort", "echo c >d/deep/b.txt"},
		{"a symlink gets another target", "cat @/link", "ln -sf other link"},
		{"a symlink that is only read changes", "readlink @/dangling", "ln -sf elsewhere dangling"},
		{"a dangling symlink gets its target", "cat @/dangling", "cp f nowhere"},
		{"a symlink to a folder changes", "ls @/folder/", "ln -sfn empty folder"},
		{"a program is shadowed on PATH", "PATH=@/early:@/late:$PATH; tool", "cp f early/tool"},
		{"a file on PATH becomes a program", "PATH=@/early:@/late:$PATH; env inert", "chmod +x early/inert"},
	} {
		all = append(all, change{name: c[0], reads: printing(c[1]), apply: c[2]})
	}
	return all
}

func TestAfterAnyChangeTheCacheAgreesWithAnEmptyStore(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	testkit.Need(t, "busybox", "tar", "setsid")
	changes := allChanges()
	if len(changes) != 100 {
		t.Fatalf("there are %d kinds of change", len(changes))
	}
	rand.New(rand.NewPCG(15, 0)).Shuffle(len(changes), func(i, j int) { changes[i], changes[j] = changes[j], changes[i] })
	changes = changes[:min(len(changes), testkit.Rounds(16, 100))]

	p := testkit.New(t, testkit.Files{"journey.toml": "pass_env = ['FX']"})
	host := t.TempDir()
	p.Env = []string{"FX=" + host}
	folders := make([]string, len(changes))
	for i, c := range changes {
		name := fmt.Sprint("k", i)
		folders[i] = p.Dir + "/" + name
		written := "{repo_root}/" + name
		if c.onHost {
			folders[i], written = host+"/"+name, "{env.FX}/"+name
		}
		testkit.Shell(t, p.Dir, `mkdir "$1"; cd "$1"; `+fixture, folders[i])
		steps := strings.ReplaceAll(c.reads, "@", written)
		if c.parent {
			p.Write(testkit.Files{"e2e/checkpoints/" + name + "-parent.toml": steps})
			steps = "composed_from = '" + name + "-parent'" + shell("true")
		}
		p.Write(testkit.Files{
			"e2e/checkpoints/" + name + ".toml": steps,
			"e2e/journeys/" + name + ".toml": "seed = '" + name + "'\nrecord = ['out']" + shell("cat out") +
				"save = { out = 'stdout' }\nexpect = 'stdout != \"failed\\n\"'",
		})
	}
	made := time.Now()
	run := func() (results []string, hits int) {
		o := p.Run("matrix", "--json", "--keep=never", "-j", "2")
		for i := range changes {
			row := o.Row(fmt.Sprint("k", i))
			results = append(results, fmt.Sprintf("%s %q", row.Verdict, row.Record["out"]))
			if row.CheckpointCacheHit {
				hits++
			}
		}
		return results, hits
	}
	before, _ := run()
	testkit.Eventually(t, "the files are old enough for the stat cache", func() bool { return time.Since(made) > 2100*time.Millisecond })
	if _, hits := run(); hits != len(changes) {
		t.Errorf("with nothing changed, %d of %d checkpoints were cached", hits, len(changes))
	}
	for i, c := range changes {
		testkit.Shell(t, folders[i], c.apply)
	}
	cached, _ := run()
	if err := os.RemoveAll(p.Dir + "/.journey/snapshots"); err != nil {
		t.Fatal(err)
	}
	fresh, _ := run()
	for i, c := range changes {
		if cached[i] != fresh[i] || fresh[i] == before[i] {
			t.Errorf("%s: it gave %s, and then %s from the cache and %s from an empty store", c.name, before[i], cached[i], fresh[i])
		}
	}
	p.WantNothingLeft()
}
