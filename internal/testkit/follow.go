package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// PutOnPath lets the project's commands call its binary as journey.
func (p *Project) PutOnPath() {
	dir := p.t.TempDir()
	must(p.t, os.Symlink(p.Binary, filepath.Join(dir, "journey")))
	p.Env = append(p.Env, "PATH="+dir+":"+os.Getenv("PATH"))
}

// Follow does what a page of docs/ says. It saves each file that the page shows from examples/todo or sort and the
// project lacks, and runs each command of a console block, which must print the lines below it.
func (p *Project) Follow(page string) {
	t := p.t
	p.PutOnPath()
	blocks := regexp.MustCompile("(?ms)(?:<!-- from: examples/(?:todo|sort)/(\\S+) -->\n)?^```(\\w*)\n(.*?)^```")
	ran := 0
	for _, block := range blocks.FindAllStringSubmatch(p.Read(filepath.Join(Root(t), "docs", page)), -1) {
		if _, err := os.Stat(filepath.Join(p.Dir, block[1])); err != nil {
			p.Write(Files{block[1]: block[3]})
		} else if block[2] != "console" {
			continue
		}
		for _, exchange := range strings.Split("\n"+block[3], "\n$ ")[1:] {
			line, shown, _ := strings.Cut(exchange, "\n")
			cmd := exec.Command("sh", "-c", line)
			cmd.Dir, cmd.Env = p.Dir, p.Command().Env
			out, err := cmd.CombinedOutput()
			if red := regexp.MustCompile(`(?m)^(FAIL|FOOLED)|toml:\d+: `).MatchString(shown); red != (err != nil) || !printed(shown).Match(out) {
				t.Fatalf("%s shows\n$ %s\nbut that gave %v:\n%s", page, exchange, err, out)
			}
			ran++
		}
	}
	if ran == 0 {
		t.Errorf("%s has no commands", page)
	}
}

// printed matches output that has the shown lines in order. An ellipsis, a duration and the box ids stand for any.
func printed(shown string) *regexp.Regexp {
	re := regexp.QuoteMeta(strings.TrimSpace(shown))
	re = regexp.MustCompile(`\d+\\\.\d+s\b`).ReplaceAllLiteralString(re, `\S+`)
	re = regexp.MustCompile(` +`).ReplaceAllLiteralString(re, ` +`)
	return regexp.MustCompile(strings.NewReplacer("\n", ` *\n(?s:.*)`, "…", ".*", "k3f9x2ab", `\w+`, "m8q2w5tz", `\w+`).Replace(re))
}
