package drivers_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestCopyBringsFilesAndFoldersFaithfully(t *testing.T) {
	t.Parallel()
	p := testkit.New(t, journeys(map[string]string{
		"folder": `steps = [
			{ type = "write_file", path = "a.txt", content = "old" },
			{ type = "write_file", path = "mine", content = "stays" },
			{ type = "copy", from = "templates/t" },
			{ type = "shell", run = "cat a.txt mine; readlink link; bin/run; stat -c %a bin empty", expect = 'stdout == "newstaysa.txt\nran\n555\n700\n"' }]`,
		"file": `steps = [
			{ type = "copy", from = "templates/t/a.txt" },
			{ type = "copy", from = "{catalogue}/templates/t/a.txt", to = "deep/b.txt" },
			{ type = "copy", from = "../top.txt", to = "into/" },
			{ type = "copy", from = "{project}/into", to = "into/itself" },
			{ type = "copy", from = "{repo_root}/top.txt", to = "~/top" },
			{ type = "shell", run = "cat a.txt deep/b.txt into/top.txt into/itself/top.txt ~/top", expect = 'stdout == "newnewtoptoptop"' }]`,
		"no-overwrite": `steps = [
			{ type = "write_file", path = "link", content = "old" },
			{ type = "copy", from = "templates/t", overwrite = false, expect_returncode = 1, expect = 'stderr contains "link is there already" && !exists("a.txt")' }]`,
		"merge": `steps = [
			{ type = "write_file", path = "c.json", content = '{"mine": 9007199254740993, "account": "old"}' },
			{ type = "copy", from = "../config.json", to = "c.json", merge_keys = ["account"] },
			{ type = "shell", argv = ["cat", "c.json"], expect = 'len(json) == 2 && json.mine == 9007199254740993 && json.account.id == 1' }]`,
		"merge-missing":  `steps = [{ type = "copy", from = "../config.json", merge_keys = ["acount"] }]`,
		"merge-not-json": `steps = [{ type = "copy", from = "../top.txt", merge_keys = ["a"] }]`,
		"not-in-box":     `steps = [{ type = "copy", from = "{project}/report.txt", to = "{tmp}" }]`,
		"not-on-host":    `steps = [{ type = "copy", from = "host:~/nothing" }]`,
		"host-by-value":  `steps = [{ type = "shell", run = "printf host:", save = { said = "stdout + repo_root + '/top.txt'" } }, { type = "copy", from = "{said}" }]`,
		"outside": `vars.up = "../.."
			steps = [{ type = "copy", from = "{up}/journey" }]`,
		"to-host":     `steps = [{ type = "copy", from = "../config.json", to = "{repo_root}/top.txt" }]`,
		"no-such-box": `steps = [{ type = "copy", from = "ref:a" }]`,
	}))
	p.Write(testkit.Files{"e2e/templates/t/a.txt": "new", "e2e/templates/t/bin/run": "#!/bin/sh\necho ran\n", "top.txt": "top",
		"config.json": "\ufeff" + `{"account": {"id": 1}, "history": []}` + "\r\n"})
	template := filepath.Join(p.Dir, "e2e/templates/t")
	must(t, os.Symlink("a.txt", template+"/link"))
	must(t, os.Mkdir(template+"/empty", 0o700))
	must(t, os.Chmod(template+"/bin", 0o555))

	o := p.NotRoot().Run("matrix", "--json", "--keep=never").Want(1)
	for _, name := range []string{"folder", "file", "no-overwrite", "merge"} {
		wantRow(t, o, name, "pass")
	}
	wantRow(t, o, "merge-missing", "fail", `has no field "acount"`)
	wantRow(t, o, "merge-not-json", "fail", "needs a JSON object")
	wantRow(t, o, "not-in-box", "fail", "report.txt is not there")
	wantRow(t, o, "not-on-host", "error", "host:~/nothing is not there")
	wantRow(t, o, "host-by-value", "error", "comes from a variable")
	wantRow(t, o, "outside", "error", "outside the repository")
	wantRow(t, o, "to-host", "fail", "outside the box")
	wantRow(t, o, "no-such-box", "error", `"ref"`)
	p.WantNothingLeft()
}

func TestASensitiveCopyReachesTheProgramAndNothingElse(t *testing.T) {
	t.Parallel()
	const token = "tok-4f9a1c77e2"
	const login = `{ type = "copy", from = "host:~/.agent/login.json", to = "{home}/.agent/login.json", sensitive = true`
	p := testkit.New(t, journeys(map[string]string{
		"private": `steps = [
			{ type = "shell", run = "mkdir -m 755 ~/.agent" },
			` + login + ` },
			{ type = "copy", from = "host:~/.agent", to = "{home}/whole", sensitive = true },
			{ type = "shell", run = "cd; stat -c %a .agent .agent/login.json whole whole/login.json; cat whole/*", expect = 'stdout startsWith "700\n600\n700\n600\n{"' }]`,
		"replaces-when-told": `steps = [` + login + ` }, ` + login + `, overwrite = true }]`,
		"refuses-to-replace": `steps = [` + login + ` }, ` + login + ` }]`,
		"kept":               `steps = [` + login + ` }, { type = "shell", run = "cut -d'\"' -f4 ~/.agent/login.json; echo evidence >note; exit 1" }]`,
	}))
	home := t.TempDir()
	must(t, os.Mkdir(home+"/.agent", 0o755))
	must(t, os.WriteFile(home+"/.agent/login.json", []byte(`{"token": "`+token+`"}`), 0o644))
	p.Env = append(p.Env, "HOME="+home)

	o := p.Run("matrix", "--json").Want(1)
	wantRow(t, o, "private", "pass")
	wantRow(t, o, "replaces-when-told", "pass")
	if row := wantRow(t, o, "refuses-to-replace", "fail"); !row.Steps[0].OK {
		t.Errorf("the first copy failed: %s", said(row))
	}
	if kept := wantRow(t, o, "kept", "fail"); p.Read(kept.BoxRoot+"/project/note") != "evidence\n" {
		t.Error("the box was not kept")
	}
	if strings.Contains(o.Stdout+o.Stderr, token) {
		t.Errorf("the token was shown: %s", o)
	}
	wantNowhere(t, token, p.Dir, p.Boxes)
	if info, err := os.Stat(home + "/.agent/login.json"); err != nil || info.Mode() != 0o644 {
		t.Errorf("the host's file was changed: %v, %v", info, err)
	}
}

func wantNowhere(t *testing.T, secret string, dirs ...string) {
	t.Helper()
	for _, dir := range dirs {
		must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				if data, _ := os.ReadFile(path); strings.Contains(string(data), secret) {
					t.Errorf("%s holds the secret", path)
				}
			}
			return err
		}))
	}
}

func TestAMistakenCopyOrLabIsRefusedWithItsLine(t *testing.T) {
	t.Parallel()
	const step = "[[steps]]\ntype = \"lab\"\nlab = \"a\"\n"
	p := testkit.New(t, journeys(map[string]string{
		"to-host":  "[[steps]]\ntype = \"copy\"\nfrom = \"{home}\"\nto = \"host:~/x\"\n",
		"bare":     "[[steps]]\ntype = \"copy\"\nfrom = \"host:.netrc\"\n",
		"name":     "[[steps]]\ntype = \"lab\"\nlab = \"../a\"\naction = \"up\"\n",
		"driver":   step + "action = \"up\"\ndriver = \"dokcer\"\n",
		"misfit":   step + "action = \"stop\"\nimage = \"x\"\n",
		"target":   step + "action = \"attach\"\n",
		"relative": step + "action = \"up\"\nmounts = [{ from = \".\", to = \"src\" }]\n",
	}))
	p.Run("check").Want(2, "to-host.toml:4: ", "only ever read", "bare.toml:3: ", "host:~/.netrc", "name.toml:3: ",
		"driver.toml:5: ", `did you mean "docker"`, "misfit.toml:5: ", "target.toml:4: ", "relative.toml:5: ")
}
