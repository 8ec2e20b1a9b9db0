//go:build linux

package trace_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestAnEditThatBreaksABuildIsNeverHiddenByTheCache(t *testing.T) {
	t.Parallel()
	const cli = "[[steps]]\nargv = ['go']\n"
	for name, c := range map[string]struct {
		settings, steps, breaks, told string
		needsTracing                  bool
	}{
		"a library of the product": {
			"[cli]\nargv = ['{repo_root}/bin/tool']", cli, "echo false >lib/core.sh", "changed file lib/core.sh", true,
		},
		"a script of the catalogue": {"", shell("sh {catalogue}/s.sh"), "echo false >e2e/s.sh", "changed file e2e/s.sh", false},
		"a source that is linked into the stage": {
			"[cli]\nbuild = ['ln', '-s', '{repo_root}/lib', '{stage}/lib']\nargv = ['sh', '{stage}/lib/core.sh']",
			cli, "echo false >lib/core.sh", "changed file lib/core.sh", false,
		},
		"a folder in argv": {
			"[cli]\nargv = ['sh', '-c', '. \"$0/core.sh\"', '{repo_root}/lib']", cli, "echo false >lib/core.sh", "changed file lib/core.sh", false,
		},
		"a host's file that a variable names": {
			"pass_env = ['FX']", "[[steps]]\ntype = 'copy'\nfrom = 'host:{env.FX}/f'\n" + shell("sh f"), `echo false >"$1/f"`, "/f", false,
		},
		"the type of a listed file": {
			"", shell(`test -n "$(find {repo_root}/lib -type f)"`), "rm lib/core.sh; mkdir lib/core.sh", "changed folder lib", true,
		},
		"an interpreter that was missing": {
			"pass_env = ['FX']", shell(`echo "#!$FX/sh" >s; chmod +x s; if ./s; then exit 1; fi`), `ln -s /bin/sh "$1/sh"`, "/sh", true,
		},
		"a stdin_file": {
			"", "[[steps]]\ntype = 'shell'\nargv = ['sh']\nstdin_file = '{catalogue}/s.sh'", "echo false >e2e/s.sh", "changed file e2e/s.sh", false,
		},
		"a host's file that is opened for writing too": {"pass_env = ['FX']", shell(`sh <>"$FX/f"`), `echo false >"$1/f"`, "/f", true},
		"the mode of a template": {
			"", "[[steps]]\ntype = 'copy'\nfrom = 's.sh'\n" + shell("test $(stat -c %a s.sh) = 644"), "chmod 666 e2e/s.sh", "changed file e2e/s.sh", false,
		},
	} {
		for rule, keys := range map[string]string{"traced": "", "declared": "trace = false\n"} {
			if c.needsTracing && rule == "declared" {
				continue
			}
			t.Run(name+", "+rule, func(t *testing.T) {
				if rule == "traced" {
					testkit.LinuxOnly(t, "tracing")
				}
				t.Parallel()
				p := testkit.New(t, testkit.Files{
					"journey.toml":           c.settings,
					"bin/tool":               "#!/bin/sh\n. \"$(dirname \"$0\")/../lib/core.sh\"\n",
					"lib/core.sh":            "true\n",
					"e2e/s.sh":               "true\n",
					"e2e/checkpoints/c.toml": keys + c.steps,
					"e2e/journeys/j.toml":    "seed = 'c'" + shell("true"),
				})
				host := t.TempDir()
				p.Env = []string{"FX=" + host}
				testkit.Shell(t, p.Dir, `chmod 644 e2e/s.sh; echo true >"$1/f"`, host)
				p.Run("j").Want(0)
				want(t, "cached", hits(p.Run("j", "--json").Want(0)), "j")
				testkit.Shell(t, p.Dir, c.breaks, host)
				if told := explain(t, p, "c"); !strings.HasPrefix(told, rule) || !strings.HasSuffix(told, c.told) {
					t.Errorf("explain told %q", told)
				}
				p.Run("j").Want(1, "could not build c")
			})
		}
	}
}

func TestTheProductCountsOnlyWhereItWasUsed(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	files := testkit.Files{
		"journey.toml": "[cli]\nbuild = ['cp', 'tool', '{stage}/tool']\nargv = ['tool']",
		"tool":         "#!/bin/sh\n",
	}
	for name, text := range map[string]string{
		"unused":       shell("echo a | cat >a"),
		"ran":          "[[steps]]\nargv = ['go']",
		"ran-by-name":  shell("tool"),
		"copied":       "[[steps]]\ntype = 'copy'\nfrom = '{stage}/tool'",
		"stored":       shell(`printf '\0%s' {stage} >binary`),
		"child-of-ran": "composed_from = 'ran'" + shell("true"),
		"untraced":     "trace = false" + shell("true"),
		"without-cli":  "trace = false\nuses_cli = false" + shell("true"),
	} {
		files["e2e/checkpoints/c-"+name+".toml"] = strings.Replace(text, "'ran'", "'c-ran'", 1)
		files["e2e/journeys/"+name+".toml"] = "seed = 'c-" + name + "'\n[[steps]]\nargv = ['go']"
	}
	p, other, shared := testkit.New(t, files), testkit.New(t, files), t.TempDir()
	p.Run("matrix", "--cache", shared).Want(0)
	want(t, "cached in another checkout", hits(other.Run("matrix", "--json", "--cache", shared).Want(0)),
		"child-of-ran copied ran ran-by-name stored untraced unused without-cli")

	p.Write(testkit.Files{"tool": "#!/bin/sh\n# a comment\n"})
	want(t, "explain", explain(t, p, "c-ran"), "traced, changed product")
	want(t, "cached after an edit", hits(p.Run("matrix", "--json").Want(0)), "unused without-cli")
	p.WantNothingLeft()
}

func TestACheckoutDoesNotTakeASnapshotBuiltFromOtherFiles(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	shared := t.TempDir()
	for _, c := range []struct{ data, hits string }{{"one", ""}, {"two", ""}, {"one", "j"}} {
		p := testkit.New(t, testkit.Files{
			"data":                   c.data,
			"e2e/checkpoints/c.toml": shell("cd {repo_root}; ls >/dev/null; cat data >{project}/data"),
			"e2e/journeys/j.toml":    "seed = 'c'" + shell("cmp data {repo_root}/data"),
		})
		want(t, "cached", hits(p.Run("j", "--json", "--cache", shared).Want(0)), c.hits)
	}
}

func TestACheckoutIsJudgedByItsOwnFilesAboveTheProject(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	for name, prepare := range map[string]string{"in the work tree": "git init -q", "beside it": "git init -q apps"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shared := t.TempDir()
			for _, c := range []struct{ data, hits string }{{"one", ""}, {"two", ""}, {"one", "j"}} {
				p := testkit.New(t, testkit.Files{
					"apps/one/journey.toml":           "",
					"apps/one/e2e/checkpoints/c.toml": shell("cat {repo_root}/../../lib/data >data"),
					"apps/one/e2e/journeys/j.toml":    "seed = 'c'" + shell("cmp data {repo_root}/../../lib/data"),
					"lib/data":                        c.data,
				})
				testkit.Shell(t, p.Dir, prepare)
				p.Dir += "/apps/one"
				want(t, "cached", hits(p.Run("j", "--json", "--cache", shared).Want(0)), c.hits)
			}
		})
	}
}

func TestAnotherProgramOnThePathRebuildsWhatUsedIt(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/c.toml": "[[steps]]\ntype = 'shell'\nargv = ['vcs']",
		"e2e/journeys/j.toml":    "seed = 'c'" + shell("true"),
	})
	host := t.TempDir()
	testkit.Shell(t, host, `mkdir old new; printf '#!/bin/sh\n' >old/vcs; printf '#!/bin/sh\nfalse' >new/vcs; chmod +x */vcs`)
	p.Env = []string{"PATH=" + host + "/old:" + os.Getenv("PATH")}
	p.Run("j").Want(0)
	p.Env = []string{"PATH=" + host + "/new:" + host + "/old:" + os.Getenv("PATH")}
	want(t, "explain", explain(t, p, "c"), "traced, changed program vcs")
	p.Run("j").Want(1)
}

func TestNoDigestIsKeptOfAHostFileThatASensitiveStepRead(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	login := t.TempDir() + "/login"
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/c.toml": shell("test -s "+login) + "sensitive = true",
		"e2e/journeys/j.toml":    "seed = 'c'" + shell("true"),
	})
	for _, c := range []struct{ password, hits string }{{"one", ""}, {"two", "j"}} {
		testkit.Shell(t, p.Dir, `echo "$1" >"$2"`, c.password, login)
		want(t, "cached", hits(p.Run("j", "--json").Want(0)), c.hits)
	}
}

func TestAFileThatChangesAfterTheBuildReadItIsNotKept(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	p := testkit.New(t, testkit.Files{
		"count":                  "x",
		"e2e/checkpoints/c.toml": shell("cat {repo_root}/count >seen; echo x >>{repo_root}/count"),
		"e2e/journeys/j.toml":    "seed = 'c'" + shell("true"),
	})
	p.Run("j").Want(0, "changed while it was built (file count)")
	want(t, "cached", hits(p.Run("j", "--json").Want(0)), "")
}

func TestWhatCannotBeTracedRunsAgainUntraced(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	testkit.Need(t, "strace")
	debugs := shell("strace -o /dev/null true")
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/c.toml":  debugs,
		"e2e/journeys/j.toml":     "seed = 'c'" + debugs,
		"e2e/journeys/never.toml": debugs + "[[assertions]]\nkind = 'ran'\nprogram = 'cat'\ntimes = 0",
	})
	p.Run("j", "--trace").Want(0, "checkpoint c is built again untraced", "it ran again untraced, because strace traces")
	want(t, "explain", explain(t, p, "c"), "declared strace traces processes itself, as debuggers and sanitizers do")
	want(t, "the outcome of ran", p.Run("never", "--json", "--keep=never").Row("never").Outcome, "tier-unavailable")
	p.WantNothingLeft()
}
