// Package docs_test keeps the manual true to the files that other tests run.
package docs_test

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/journey/journey/internal/testkit"
)

var (
	block = regexp.MustCompile("(?ms)(?:<!-- from: (\\S+) -->\n+)?^```(\\w*)\n(.*?)^```")
	link  = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)]*))?\)`)
)

func pages(t *testing.T) map[string]string {
	root := testkit.Root(t)
	paths, _ := filepath.Glob(root + "/docs/*/*.md")
	texts := map[string]string{}
	for _, path := range append(paths, root+"/README.md", root+"/CONTRIBUTING.md", root+"/CHANGELOG.md") {
		texts[path] = read(t, path)
	}
	return texts
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return string(data)
}

var fence = regexp.MustCompile("^\\s*(`{3,})([^`]*)$")

// unpairedFence returns the line of a code fence that nothing closes, or 0. Only a bare fence closes
// a block, so one with a language shows that the block before it was left open.
func unpairedFence(page string) int {
	opened, length := 0, 0
	for i, line := range strings.Split(page, "\n") {
		switch match := fence.FindStringSubmatch(line); {
		case match == nil || opened > 0 && len(match[1]) < length:
		case opened == 0:
			opened, length = i+1, len(match[1])
		case strings.TrimSpace(match[2]) != "":
			return opened
		default:
			opened = 0
		}
	}
	return opened
}

func TestEveryCodeFenceIsClosed(t *testing.T) {
	for page, want := range map[string]int{
		"```toml\na\n```\n```a``` b": 0, "````\n```sh\n````": 0, "a\n  ```\nb": 2, "```\n```\n```": 3, "```sh\na\n```sh\nb\n```": 1,
	} {
		if got := unpairedFence(page); got != want {
			t.Errorf("%q: got line %d, want %d", page, got, want)
		}
	}
	for page, text := range pages(t) {
		if line := unpairedFence(text); line > 0 {
			t.Errorf("%s:%d: this code fence is never closed", page, line)
		}
	}
}

func TestEveryExampleIsPartOfAFileThatIsRun(t *testing.T) {
	for page, text := range pages(t) {
		for _, match := range block.FindAllStringSubmatch(text, -1) {
			from, language, example := match[1], match[2], match[3]
			if from == "" && language == "toml" {
				t.Errorf("%s: this example names no file that it is from:\n%s", page, example)
			} else if from != "" && !strings.Contains(read(t, filepath.Join(testkit.Root(t), from)), example) {
				t.Errorf("%s: this example is not in %s:\n%s", page, from, example)
			}
		}
	}
}

var (
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// anchors returns the names by which a link can reach the headings of a page.
func anchors(page string) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		name := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		names = append(names, strings.ReplaceAll(name, " ", "-"))
	}
	return names
}

func TestEveryLinkLeadsSomewhereAndEveryPageIsLinked(t *testing.T) {
	all := pages(t)
	readme := all[testkit.Root(t)+"/README.md"]
	for page, text := range all {
		for _, match := range link.FindAllStringSubmatch(block.ReplaceAllString(text, ""), -1) {
			target := filepath.Join(filepath.Dir(page), cmp.Or(match[1], filepath.Base(page)))
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s: %s has no heading #%s", page, target, match[2])
			}
		}
		name := strings.TrimPrefix(page, testkit.Root(t)+"/")
		if name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README does not link to %s", name)
		}
	}
}

var (
	commandLine = regexp.MustCompile("(?m)(?:^|\\$ |`|run: )journey ([^`\n|&>#]*)")
	longFlag    = regexp.MustCompile(`(?:^|\s)(--[a-z][a-z0-9-]*)`)
)

func TestEveryFlagInTheManualExists(t *testing.T) {
	p := testkit.New(t, nil)
	p.Binary = testkit.StaticBinary(t)
	help := map[string]string{}
	for page, text := range pages(t) {
		for _, match := range commandLine.FindAllStringSubmatch(text, -1) {
			line, _, _ := strings.Cut(match[1], " -- ")
			words := append(strings.Fields(line), "")
			if words[0] == "-C" && len(words) > 3 {
				words = words[2:]
			}
			command := words[0]
			if strings.HasPrefix(command, "-") || strings.HasPrefix(command, "__") {
				command = "" // the root command takes any other word as a journey
			}
			for _, name := range longFlag.FindAllStringSubmatch(line, -1) {
				if help[command] == "" {
					help[command] = p.Run(strings.Fields(command + " --help")...).Want(0).Stdout
				}
				if !regexp.MustCompile(name[1] + `\b`).MatchString(help[command]) {
					t.Errorf("%s: `journey %s` has no flag %s", page, line, name[1])
				}
			}
		}
	}
}
