package terminal_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/journey/journey/captures"
	"github.com/journey/journey/engine"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// refreshes gives the results of capture-refresh --json by scenario.
func refreshes(run *testkit.Outcome) map[string]engine.Refresh {
	var doc struct{ Scenarios []engine.Refresh }
	run.JSON(&doc)
	byName := map[string]engine.Refresh{}
	for _, r := range doc.Scenarios {
		byName[r.Scenario] = r
	}
	return byName
}

// archived gives the entries of a capture's archive, with their content.
func archived(t *testing.T, p *testkit.Project, name string) map[string]string {
	t.Helper()
	unpacked, err := gzip.NewReader(strings.NewReader(p.Read("e2e/captures/" + name + "/snapshot.tar.gz")))
	must(t, err)
	entries := map[string]string{}
	for archive := tar.NewReader(unpacked); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return entries
		}
		must(t, err)
		content, err := io.ReadAll(archive)
		must(t, err)
		entries[header.Name] = string(content)
	}
}

// scenario is one whose agent runs a script and says so, with more keys before its turn.
func scenario(run, more string) string {
	return fmt.Sprintf("argv = ['sh', '-ec', %q]\nversion_argv = ['true']\n%s\n[[turns]]\nprompt = 'go'\nexpect_regex = 'worked'\n", "read l; "+run+"; echo worked; read l", more)
}

func TestTheAgentExampleGoesFromSyntheticToCaptured(t *testing.T) {
	t.Parallel()
	testkit.SkipIfShort(t, "it runs a whole example")
	testkit.Need(t, "tmux", "git")
	p := testkit.Example(t, "agent")
	wantSource := func(source string, args ...string) {
		t.Helper()
		if row := p.Run(append(args, "list-prompts", "--json")...).Want(0).Row("list-prompts"); row.CaptureMetadata.Source != source {
			t.Fatalf("source %q, want %q", row.CaptureMetadata.Source, source)
		}
	}
	wantSource("synthetic")
	p.Run("list-prompts", "--require-captures").Want(1, "ERROR", "add-helper")
	p.Run("capture-refresh", "add-helper").Want(0, "PASS  add-helper", "e2e/captures/add-helper")
	wantSource("artifact", "--require-captures")

	var m captures.Metadata
	must(t, json.Unmarshal([]byte(p.Read("e2e/captures/add-helper/metadata.json")), &m))
	if m.FormatVersion != 1 || m.CapturedAt.IsZero() || m.Scenario != "add-helper" || len(m.ScenarioDigest) != 64 || m.BaseCheckpoint != "c-greeter" ||
		m.BinaryVersion == "" || m.ProductDigest == "" || filepath.Dir(m.OriginRoot) != p.Boxes {
		t.Errorf("metadata %+v", m)
	}
	// A second recording replaces the first, in the cache too, and spares what else is in the folder.
	p.Write(testkit.Files{
		"e2e/captures/add-helper/README":                  "mine",
		"e2e/captures/.journey-writing-1/snapshot.tar.gz": "what a killed refresh left",
		"e2e/scenarios/add-helper.toml":                   strings.Replace(p.Read("e2e/scenarios/add-helper.toml"), "Add a farewell", "Add another", 1),
	})
	p.Run("capture-refresh", "e2e/scenarios/add-helper.toml").Want(0)
	p.Run("list-prompts", "--keep=never").Want(1, "Add another helper")
	if left, _ := os.ReadDir(filepath.Join(p.Dir, "e2e/captures")); len(left) != 1 || p.Read("e2e/captures/add-helper/README") != "mine" {
		t.Errorf("captures/ holds %v", left)
	}
	p.WantNothingLeft()
}

func TestACaptureWorksInAnotherCheckoutForAnotherUser(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux", "git")
	files := testkit.Files{
		"journey.toml": "[env]\nEMAIL = 'a@example.invalid'\nGIT_AUTHOR_NAME = 'a'\nGIT_COMMITTER_NAME = 'a'\n",
		// The parent's commit differs in each checkout, as it does between any two builds.
		"e2e/checkpoints/c-base.toml": "[[steps]]\ntype = 'shell'\nrun = '''git init -q; echo 1 >kept; echo 2 >doomed; mkdir ~/old; touch ~/old/file ~/log$(pwd | tr / -)\n" +
			"git add .; git commit -qm \"$JOURNEY_BOX_ID\"'''\n",
		"e2e/checkpoints/c-after.toml": "composed_from = 'c-base'\ncapture = 'work'\n",
		"e2e/scenarios/work.toml": scenario(`git rm -q doomed; git commit -qm gone; git gc -q; rm -r ~/old ~/log-*; git worktree add -q ../tmp/tree; `+
			`git config core.hooksPath $PWD/hooks; ln -s $PWD/kept ~/link; mkdir ~/$(pwd | tr / -); echo $PWD/kept {repo_root}/x >~/$(pwd | tr / -)/log`, ""),
	}
	origin := testkit.New(t, files)
	made := refreshes(origin.Run("capture-refresh", "work", "--checkpoint", "c-base", "--json").Want(0))["work"]

	for _, name := range []string{"e2e/captures/work/metadata.json", "e2e/captures/work/snapshot.tar.gz"} {
		files[name] = origin.Read(name)
	}
	files["e2e/journeys/a.toml"] = `seed = "c-after"
[[steps]]
type = "shell"
run = '''
git diff-index --quiet HEAD
git status --porcelain; git -C ../tmp/tree status --porcelain; git fsck --no-progress 2>&1
[ ! -e doomed ]; [ ! -e ~/old ]; [ ! -e ~/log-* ]
[ "$(readlink ~/link)" = {project}/kept ]
[ "$(git config core.hooksPath)" = {project}/hooks ]
[ "$(cat ~/"$(pwd | tr / -)"/log)" = "{project}/kept {repo_root}/x" ]
grep -rlF -e ` + filepath.Base(made.Metadata.OriginRoot) + `/ {home} {project} {tmp} || true
'''
expect = 'stdout == ""'
`
	other := testkit.New(t, files)
	other.Boxes = filepath.Join(other.Boxes, "a-much-longer-folder-of-boxes")
	must(t, os.Mkdir(other.Boxes, 0o700))
	other.NotRoot().Run("a", "--require-captures").Want(0)
}

func TestACaptureThatCannotBeTrustedIsAnError(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, nil)
	outside := t.TempDir()
	must(t, os.WriteFile(outside+"/victim", []byte("safe"), 0o644))
	capture := func(extra string, headers ...tar.Header) (archive, metadata string) {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		entries := tar.NewWriter(zipped)
		for _, header := range headers {
			header.Mode = 0o644
			must(t, entries.WriteHeader(&header))
		}
		_ = entries.Close() // the bomb lacks its content
		must(t, zipped.Close())
		return packed.String(), fmt.Sprintf(`{"format_version": 1, "origin_root": "/old/box", "archive_sha256": "%x"%s}`, sha256.Sum256(packed.Bytes()), extra)
	}
	want := map[string]string{}
	add := func(name, reason string) func(archive, metadata string) {
		return func(archive, metadata string) {
			want[name] = reason
			files := testkit.Files{
				"e2e/checkpoints/" + name + ".toml": fmt.Sprintf("capture = %q\n[[steps]]\ntype = 'shell'\nargv = ['ln', '-s', %q, 'way-out']\n", name, outside),
				"e2e/journeys/" + name + ".toml":    fmt.Sprintf("seed = %q\n[[steps]]\ntype = 'shell'\nargv = ['true']\n", name),
			}
			for file, text := range map[string]string{"snapshot.tar.gz": archive, "metadata.json": metadata} {
				if text != "" {
					files["e2e/captures/"+name+"/"+file] = text
				}
			}
			p.Write(files)
		}
	}
	archive, metadata := capture("", tar.Header{Name: "project/file"})
	add("whole", "")(archive, "\ufeff"+strings.ReplaceAll(metadata, ", ", ",\r\n"))
	add("pointer", "")("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", metadata)
	add("cut", "damaged")(archive[:len(archive)-9], metadata)
	add("no-archive", "damaged")("", metadata)
	add("no-metadata", "damaged")(archive, "")
	add("conflict", "damaged")(archive, "<<<<<<< HEAD\n"+metadata)
	add("newer", "upgrade journey")(archive, strings.Replace(metadata, ": 1,", ": 2,", 1))
	add("dots", "outside the box")(capture("", tar.Header{Name: "project/../../../../.." + outside + "/new"}))
	add("absolute", "outside the box")(capture("", tar.Header{Name: outside + "/new"}))
	add("symlink", "through")(capture("", tar.Header{Name: "project/l", Typeflag: tar.TypeSymlink, Linkname: outside}, tar.Header{Name: "project/l/new"}))
	add("hard-link", "hard link")(capture("", tar.Header{Name: "project/l", Typeflag: tar.TypeLink, Linkname: outside + "/victim"}))
	add("device", "device")(capture("", tar.Header{Name: "project/null", Typeflag: tar.TypeChar, Devmajor: 1, Devminor: 3}))
	add("bomb", "4 GiB")(capture("", tar.Header{Name: "project/big", Size: 5 << 30}))
	add("clears-dots", "not inside")(capture(`, "clears": ["../../../..` + outside + `/victim"]`))
	add("clears-link", "escapes")(capture(`, "clears": ["project/way-out/victim"]`))
	p.Write(testkit.Files{"e2e/checkpoints/clears-link.toml": "capture = 'clears-link'\ncomposed_from = 'pointer'\n"})

	run := p.Run("matrix", "--json").Want(1, "Git LFS pointer")
	for name, reason := range want {
		if row := run.Row(name); (row.Verdict == report.Error) != (reason != "") || !strings.Contains(row.Reason, reason) {
			t.Errorf("%s: %s %s, want %q", name, row.Verdict, row.Reason, reason)
		}
	}
	if whole, pointer := run.Row("whole").CaptureMetadata, run.Row("pointer").CaptureMetadata; whole.Source != "artifact" || pointer.Source != "synthetic" {
		t.Errorf("sources %v and %v", whole, pointer)
	}
	if left, _ := os.ReadDir(outside); len(left) != 1 || p.Read(outside+"/victim") != "safe" {
		t.Errorf("outside the box there is now %v", left)
	}
	p.Run("pointer", "--require-captures").Want(1, "ERROR")
}

func TestAFailedRefreshSparesTheOldCaptureAndKeepsItsBox(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux", "git")
	const secret = "hunter2-5f1c9a7e"
	commit := "git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm x"
	cases := map[string][2]string{
		"turn":     {scenario("echo confused; exit", ""), "turn.toml:4: turn-1: the program exited"},
		"verify":   {scenario("true", "") + "verify_command = ['test', '-e', 'x']", "turn-1-verify"},
		"regex":    {scenario("echo a >x", "") + "verify_command = ['cat', 'x']\nverify_regex = 'b'", "does not match `b`"},
		"expected": {scenario("true", "") + "[capture]\nexpected_paths = ['src/app.py']", "src/app.py is among expected_paths"},
		"excluded": {scenario("mkdir d; touch d/x", "") + "[capture]\nexpected_paths = ['d/x']\nexclude = ['project/d']", "kept out of the capture"},
		"setup":    {scenario("true", "[[setup]]\ntype = 'shell'\nargv = ['false']"), "shell-0"},
		"secret":   {scenario(`echo "key=$TOKEN" | tee ~/settings`, ""), "home/settings holds the secret TOKEN"},
		"base64":   {scenario(`printf "a:$TOKEN" | base64 >notes`, ""), "project/notes holds the secret TOKEN"},
		"gzip":     {scenario(`yes $TOKEN | head -99 | gzip >log.gz`, ""), "project/log.gz holds the secret TOKEN"},
		"history":  {scenario(`echo $TOKEN >f; `+commit+`; git rm -q f`, ""), "project/.git holds the secret TOKEN"},
		"netrc":    {scenario(`echo machine a password b >.netrc; `+commit, ""), "project/.git holds a sensitive or credential file"},
	}
	files := testkit.Files{"journey.toml": "secrets = ['TOKEN']\n"}
	for name, c := range cases {
		files["e2e/scenarios/"+name+".toml"] = c[0]
	}
	files["e2e/captures/turn/metadata.json"], files["e2e/captures/secret/metadata.json"] = "old", "old"
	p := testkit.New(t, files)
	p.Env = append(p.Env, "TOKEN="+secret)
	run := p.Run("capture-refresh", "--all", "--json").Want(3)
	results := refreshes(run)
	for name, c := range cases {
		r := results[name]
		if _, err := os.Stat(r.BoxRoot + "/project"); err != nil || !strings.Contains(r.Reason, c[1]) {
			t.Errorf("%s: %s %s, want %q; its box: %v", name, r.Verdict, r.Reason, c[1], err)
		}
	}
	written, _ := filepath.Glob(filepath.Join(p.Dir, "e2e/captures/*/*"))
	if len(written) != 2 || p.Read(written[0])+p.Read(written[1]) != "oldold" {
		t.Errorf("captures/ now holds %q", written)
	}
	if log := p.Read(results["secret"].PaneLog); strings.Contains(run.Stdout, secret) || log != "go\nkey=***\nworked\n" {
		t.Errorf("pane.log is %q, from %s", log, run)
	}
	p.Run("capture-refresh", "turn").Want(3, "FAIL  turn", "confused", "pane.log", "journey ssh --box ")
	p.Run("gc").Want(0)
	p.Run("exec", "--box", results["regex"].BoxID, "--expect", "a", "--", "cat", "x").Want(0)
	p.Run("down", "--all").Want(0)
	p.WantNothingLeft()
}

func TestLoginsStayOutOfACapture(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	const login = `{"token": "sk-4be1a77c09d2e6f3"}`
	setup := "[[setup]]\ntype = 'copy'\nfrom = 'host:~/login.json'\nto = '{home}/.agent/login.json'\nsensitive = true\n"
	p := testkit.New(t, testkit.Files{
		"host/login.json": login,
		"e2e/scenarios/clean.toml": scenario(`cd; grep -q sk-4 .agent/login.json; cp .agent/login.json backup; echo renewed >.agent/login.json; `+
			`mkdir -p .ssh .codex .cache/x; touch .ssh/id_ed25519 .codex/auth.json .codex/history .netrc .cache/x/y own ../project/a.log`, setup) +
			"[capture]\nexclude = ['{home}/.cache/**', '~/own', '*.log']",
		"e2e/scenarios/leaky.toml": scenario(`cut -c1-32 ~/.agent/login.json >debug.log`, setup),
	})
	p.Env = append(p.Env, "HOME="+filepath.Join(p.Dir, "host"))
	p.Run("capture-refresh", "clean").Want(0, "kept out", "home/.agent/login.json")
	var names []string
	for name := range archived(t, p, "clean") {
		names = append(names, name)
	}
	if slices.Sort(names); strings.Join(names, " ") != "home/ home/.agent/ home/.codex/ home/.codex/history project/ tmp/" {
		t.Errorf("the archive holds %q", names)
	}
	r := refreshes(p.Run("capture-refresh", "leaky", "--json").Want(3, "project/debug.log holds"))["leaky"]
	if _, err := os.Stat(r.BoxRoot + "/home/.agent/login.json"); err == nil || p.Read("host/login.json") != login {
		t.Error("the login is in the box that stays up, or has changed on the host")
	}
}

func TestCheckListsWhatHasChangedSinceACapture(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	agent := func(version string) string {
		return "#!/bin/sh\ntouch \"ran$1\"\n[ \"$1\" != --version ] || exec echo " + version + "\nwhile read l; do echo \"worked as $$\"; echo $$ >>pids; done\n"
	}
	const talk = "binary_name = 'my-agent'\ninitial_state.template = 't'\n[[turns]]\nprompt = 'go'\nexpect_regex = 'worked'\n" +
		"[[turns]]\nprompt = 'go'\nexpect_regex = 'worked'\nfresh_session = true\n"
	files := testkit.Files{
		"journey.toml": "[cli]\nargv = ['{repo_root}/product']\n", "product": "#!/bin/sh\n", "bin/my-agent": agent("1.0"),
		"e2e/templates/t/file": "one", "e2e/scenarios/talk.toml": talk,
	}
	p := testkit.New(t, files)
	p.Run("capture-refresh", "talk").Want(0, "SKIP", "my-agent is not on the PATH")
	p.Env = append(p.Env, "PATH="+filepath.Join(p.Dir, "bin")+":"+os.Getenv("PATH"))
	p.Run("capture-refresh", "--check").Want(0, "absent")
	p.Run("capture-refresh", "talk").Want(0, "PASS")
	entries := archived(t, p, "talk")
	if _, asked := entries["project/ran--version"]; asked || entries["project/file"] != "one" || len(slices.Compact(strings.Fields(entries["project/pids"]))) != 2 {
		t.Errorf("the archive holds %q", entries)
	}
	for _, c := range []struct {
		file, text string
		code       int
		says       string
	}{
		{"e2e/scenarios/talk.toml", "# A comment.\n" + talk, 0, "fresh"},
		{"e2e/scenarios/talk.toml", talk + "timeout_s = 5", 1, "the scenario has changed"},
		{"e2e/templates/t/file", "two", 1, "the scenario has changed"},
		{"product", "#!/bin/sh\ntrue\n", 1, "the product has changed"},
		{"bin/my-agent", agent("2.0"), 1, `from "1.0" to "2.0"`},
		{"e2e/captures/talk/snapshot.tar.gz", "junk", 1, "damaged"},
	} {
		p.Write(testkit.Files{c.file: c.text})
		p.Run("capture-refresh", "--check").Want(c.code, c.says)
		p.Write(files)
	}
	p.WantNothingLeft()
}

func TestAnInterruptedRefreshLeavesNothing(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "tmux")
	p := testkit.New(t, testkit.Files{"e2e/scenarios/slow.toml": scenario("sleep 600", "")})
	run := p.Start("capture-refresh", "slow")
	testkit.Eventually(t, "the agent works", func() bool { return slices.Contains(p.Processes(), "sleep 600 ") })
	must(t, run.Process.Signal(syscall.SIGINT))
	run.Wait().Want(130)
	p.WantNothingLeft()
}
