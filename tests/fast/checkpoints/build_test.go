package checkpoints_test

import (
	"os"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestEightRunsOnAColdCacheBuildEachCheckpointOnce(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it is a stress test")
	files := twoLinks()
	files["e2e/checkpoints/a.toml"] += shell("sleep 0.3")
	p := testkit.New(t, files).NotRoot()
	var runs []*testkit.Running
	for range 8 {
		runs = append(runs, p.Start("j", "--repeat", "3"))
	}
	for _, run := range runs {
		run.Wait().Want(0)
	}
	wantBuilds(t, p, "a b")
	p.WantNothingLeft()
}

func TestADamagedSnapshotIsRebuiltWithANotice(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, twoLinks())
	p.Run("j").Want(0)
	wantBuilds(t, p, "a b")
	for _, part := range []string{"packs", "manifests", "records"} {
		for _, path := range stored(t, p, part+"/*") {
			must(t, os.Truncate(path, 9))
		}
		p.Run("explain", "j").Want(0, "damaged, so it will be rebuilt")
		p.Run("j").Want(0, "rebuilding checkpoint a, whose snapshot is damaged", "rebuilding checkpoint b")
		wantBuilds(t, p, "a b", part)
	}
	p.Run("j").Want(0)
	wantBuilds(t, p, "")
}

func TestDamageInTheMiddleOfARunIsRebuiltToo(t *testing.T) {
	t.Parallel()
	damage := shell(`if mkdir {repo_root}/once; then for pack in {repo_root}/.journey/snapshots/packs/*; do : >"$pack"; done; fi`)
	for name, c := range map[string]struct{ file, repeat, builds string }{
		"found by a row":   {"e2e/journeys/j.toml", "2", "a a b b"},
		"found by a build": {"e2e/journeys/first.toml", "1", "a a b"},
	} {
		t.Run(name, func(t *testing.T) {
			files := twoLinks()
			files["e2e/journeys/first.toml"] = `seed = "a"` + shell("rm numbers")
			files[c.file] += damage
			p := testkit.New(t, files)
			p.Run("matrix", "-j", "1", "--repeat", c.repeat).Want(0, "rebuilding checkpoint")
			wantBuilds(t, p, c.builds)
			p.WantNothingLeft()
		})
	}
}

func TestPreconditionsPickACheckpointWhoseClaimsAreVerified(t *testing.T) {
	t.Parallel()
	audit := func(save string) string {
		return "\n[[audit]]\ntype = \"shell\"\nrun = \"true\"\nsave = { " + save + " }\n"
	}
	passes := shell("true")
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/z-root.toml":  "[provides]\nn = 1\ntags = [\"x\"]" + audit(`n = "2", tags = '["y", "x"]'`),
		"e2e/checkpoints/child.toml":   "composed_from = \"z-root\"\n[provides]\nn = 5" + passes,
		"e2e/checkpoints/child-2.toml": "composed_from = \"z-root\"\n[provides]\nn = 5" + passes,
		"e2e/checkpoints/liar.toml":    "[provides]\nsize = 3" + counted("liar") + audit(`size = "2"`),
		"e2e/checkpoints/heir.toml":    "composed_from = \"z-root\"" + audit(`tags = '["y"]'`),
		"e2e/journeys/shortest.toml":   "[preconditions]\nmin_n = 1" + passes,
		"e2e/journeys/by-name.toml":    "[preconditions]\nmin_n = 2\nrequires_tags = [\"x\"]" + passes,
		"e2e/journeys/none.toml":       "[preconditions]\nmin_n = 9\nrequires_tags = [\"x\"]" + passes,
		"e2e/journeys/conflict.toml":   "seed = \"z-root\"\n[preconditions]\nmin_n = 5" + passes,
		"e2e/journeys/lied-to.toml":    "seed = \"liar\"\n[matrix]\ni = [1, 2, 3]" + passes,
		"e2e/journeys/inherits.toml":   "seed = \"heir\"" + passes,
	})
	out := p.Run("matrix", "--json", "--keep=never").Want(1)
	for journey, want := range map[string][3]string{
		"shortest": {"PASS", "z-root", ""},
		"by-name":  {"PASS", "child", ""},
		"none":     {"SKIP", "", "the nearest is z-root: needs n of at least 9, has 1"},
		"conflict": {"SKIP", "z-root", "needs n of at least 5, has 1"},
		"lied-to":  {"ERROR", "liar", "e2e/checkpoints/liar.toml: it provides size = 3, but saved 2"},
		"inherits": {"ERROR", "heir", `it provides tags = ["x"], but saved ["y"]`},
	} {
		if row := out.Row(journey); string(row.Verdict) != want[0] || row.BaseCheckpoint != want[1] || !strings.Contains(row.Reason, want[2]) {
			t.Errorf("%s: got %s on %q: %s", journey, row.Verdict, row.BaseCheckpoint, row.Reason)
		}
	}
	wantBuilds(t, p, "liar")
	p.WantNothingLeft()
}

func TestASecretNeverStaysInTheStore(t *testing.T) {
	t.Parallel()
	const secret = "s3cret-of-the-test"
	p := testkit.New(t, testkit.Files{
		"journey.toml":                `secrets = ["TOKEN"]`,
		"token":                       secret,
		"e2e/checkpoints/login.toml":  "cache = false" + counted("login") + shell(`echo "$TOKEN" >login`),
		"e2e/checkpoints/child.toml":  `composed_from = "login"` + counted("child"),
		"e2e/checkpoints/file.toml":   shell("base64 <{repo_root}/token >leak"),
		"e2e/checkpoints/saved.toml":  shell("cat {repo_root}/token") + `save = { token = "stdout" }`,
		"e2e/checkpoints/copied.toml": "[[steps]]\ntype = \"copy\"\nfrom = \"{repo_root}/journey.toml\"\nto = \"key\"\nsensitive = true",
		"e2e/journeys/uses.toml":      `seed = "child"` + shell(`test "$(cat login)" = "$TOKEN"`),
		"e2e/journeys/waits.toml":     `seed = "child"` + gated("gate"),
		"e2e/journeys/leaks.toml":     `from_checkpoints = ["file", "saved", "copied"]` + shell("true"),
	})
	p.Env = []string{"TOKEN=" + secret}
	wantEmptyStore := func() {
		t.Helper()
		for _, part := range []string{"records", "manifests", "packs", "runs", "tmp"} {
			if left := stored(t, p, part+"/*"); len(left) > 0 {
				t.Fatalf("the store has %q", left)
			}
		}
	}
	for range 2 {
		p.Run("uses", "--repeat", "3").Want(0)
		wantBuilds(t, p, "child login")
		wantEmptyStore()
	}

	killed := p.Start("waits")
	awaitGate(t, p, "gate")
	must(t, killed.Process.Kill())
	killed.Wait()
	if len(stored(t, p, "runs/*/uncached/packs/*")) == 0 {
		t.Fatal("the killed run left nothing to sweep")
	}
	out := p.Run("leaks").Want(1, "project/leak holds the secret TOKEN", "the variable token holds the secret", "project/key was copied as sensitive", "cache = false")
	if strings.Contains(out.String(), secret) {
		t.Errorf("the secret was printed: %s", out)
	}
	wantEmptyStore()
}

func TestNoRowSeesAnothersChanges(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it is a stress test")
	testkit.Need(t, "git")
	const describe = `find . ../home ../tmp -path ./.git -prune -o -type d -printf '%p %m\n' -o -printf '%p %y %m %n %T@\n' | sort`
	p := testkit.New(t, testkit.Files{
		"e2e/checkpoints/c.toml": shell(`
			git init -q; mkdir -p dir empty ~/mod/pkg; echo one >dir/a; echo two >dir/b; echo {box_root} >committed; ln -s dir/a link
			git add .; git -c user.name=A -c user.email=a@example.com commit -qm files
			echo {home} >~/config; ln ~/config ~/same; printf '%s\0' {box_root} >~/binary; echo m >~/mod/pkg/f; chmod -R a-w ~/mod
			`+describe) + `save = { listing = "stdout" }`,
		"e2e/journeys/j.toml": "seed = \"c\"\n[matrix]\nchange = [" +
			`"touch -r dir/a ../t; echo ONE >dir/a; touch -r ../t dir/a", "mv dir/a x; mv dir/b dir/a; mv x dir/b", "chmod 0 dir ~", "rm -rf ../project", ` +
			`"git rm -qr dir", "rm ~/same; cp ~/config ~/same", "chmod -R u+w ~/mod; rm -r ~/mod; ln -s ../project ~/mod", "echo x >../tmp/x; echo x >../x; rmdir empty"]` +
			shell(`git diff-index --quiet HEAD; test "$(cat dir/a dir/b ~/same | xargs)" = "one two $HOME"; test ! -e ../x
			`+describe) + "expect = \"stdout == listing\"\n" +
			"[[steps]]\ntype = \"shell\"\nargv = [\"sh\", \"-ec\", \"{change}\"]\n",
	})
	p.NotRoot().Run("j", "-j", "2", "--repeat", "3").Want(0, "24 passed", "forks do not rewrite them: home/binary", "forks do not rewrite them: project/committed")
	p.WantNothingLeft()
}

func TestAnAuditThatCannotVerifyAClaimIsRefusedUnderStrict(t *testing.T) {
	t.Parallel()
	const absent = "\nif = 'exists(\"x\")'"
	examples := []struct{ name, provides, save, more, want string }{
		{"zero", "n = 0", `n = "5"`, "", "always-true"},
		{"empty", "b = []", `b = "[1]"`, "", "always-true"},
		{"allowed", "n = 0", `n = "5"`, "\nallow = ['always-true']", ""},
		{"true-zero", "n = 0, b = [], c = false", `n = "0", b = "[]", c = "false"`, "", ""},
		{"at-least", "n = 3", `n = "5"`, "", ""},
		{"skipped", "n = 3", `n = "1"`, absent, "never-runs"},
		{"none-to-count", "n = 0", `n = "1"`, absent, ""},
		{"switched-off", "n = 3", `n = "1"`, "\nif = 'deep'", ""},
		{"other-branch", "n = 3", `n = "1"`, absent + "\n[[audit]]\ntype = 'shell'\nrun = 'true'\nsave = { n = '3' }", ""},
		{"has", "has_db = true", `db = "false"`, "", "missing-reference"},
		{"typo", "commits = 3", `comits = "1"`, "", "missing-reference"},
		{"like-name", "commits = 3", `commit = "1", comits = '"abc"'`, "", ""},
		{"has-saved", "db = true", `has_db = "false"`, "", "missing-reference"},
		{"has-later", "has_db = true", `n = "1"`, "\n[[steps]]\ntype = 'shell'\nrun = 'true'\nsave = { db = 'false' }", ""},
		{"has-agrees", "has_db = true", `db = "true"`, "", ""},
		{"has-path", "has_db = true", `db = "project"`, "", ""},
	}
	files := testkit.Files{"journey.toml": "strict = true\nvars = { deep = false }"}
	for _, e := range examples {
		files["e2e/checkpoints/"+e.name+".toml"] = "provides = { " + e.provides + " }\n[[audit]]\ntype = 'shell'\nrun = 'true'\nsave = { " + e.save + " }" + e.more
		files["e2e/journeys/"+e.name+".toml"] = "seed = '" + e.name + "'" + shell("true")
	}
	out := testkit.New(t, files).Run("run", "--json", "--keep=never").Want(1)
	for _, e := range examples {
		if row := out.Row(e.name); (row.Verdict == "PASS") != (e.want == "") || !strings.Contains(row.Reason, e.want) {
			t.Errorf("%s: got %s (%s), want %q", e.name, row.Verdict, row.Reason, e.want)
		}
	}
}
