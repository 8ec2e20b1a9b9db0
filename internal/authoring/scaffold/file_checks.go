package scaffold

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/journey/journey/internal/lang/tomlfile"
)

const (
	// maxListedChanges is how many changes in one top-level folder are listed by name. More become one glob.
	maxListedChanges = 8
	// maxCheckedFiles is how many files of the project, and of the home folder, get a check of their own.
	maxCheckedFiles = 5
)

// checkProjectFiles writes checks of which of the project's files changed, and of the content of the first few.
func (g *generator) checkProjectFiles(step, assertions *tomlBuilder) {
	changes := g.changesIn("project/")
	countByFolder := map[string]int{}
	for _, c := range changes {
		top, _, _ := strings.Cut(c.Path, "/")
		countByFolder[top]++
	}
	globsByKind := map[string][]string{}
	var fixedNames []Change // the files that will have the same name in every run
	for _, c := range changes {
		glob, hasWildcard := g.asGlob(c.Path)
		top, _, nested := strings.Cut(c.Path, "/")
		wholeFolder := nested && (top == ".git" || countByFolder[top] > maxListedChanges)
		if wholeFolder {
			glob, _ = g.asGlob(top)
			glob += "/**"
		} else if !hasWildcard {
			fixedNames = append(fixedNames, c)
		}
		if !slices.Contains(globsByKind[c.Kind], glob) {
			globsByKind[c.Kind] = append(globsByKind[c.Kind], glob)
		}
	}
	assertions.assertion("files_changed")
	for _, kind := range []string{"created", "modified", "deleted"} {
		assertions.setList(kind, globsByKind[kind])
	}
	assertions.setList("ignore", g.Ignored)
	for _, c := range fixedNames[:min(len(fixedNames), maxCheckedFiles)] {
		// A file that is deleted, or too long to have been read, has no content here.
		if whole, ok := g.asExpectedText(c.Content); ok && c.Content != "" {
			step.line("expect_files.%s = %s", tomlfile.FormatKey(g.escape(c.Path)), tomlfile.FormatMultiline(whole))
		} else {
			g.checkContent(assertions, g.escape(c.Path), c.Content)
		}
	}
}

// checkContent writes an assertion on the content of the file at path, and reports whether it could.
// It cannot for a binary file, or for one in which nothing stays the same between runs.
func (g *generator) checkContent(assertions *tomlBuilder, path, content string) bool {
	if strings.Contains(content, "\x00") || !utf8.ValidString(content) {
		return false
	}
	parts, _ := g.split(content).head(maxCheckedLines, maxCheckedBytes)
	text := g.longestStableText(parts)
	if strings.TrimSpace(text) == "" {
		return false
	}
	assertions.assertion("file_contains", "path", path, "value", text)
	return true
}

// checkHomeFiles writes checks of the changes in the home folder, which files_changed does not cover.
// A modified file is checked by an effect, which belongs to the step.
func (g *generator) checkHomeFiles(step, assertions *tomlBuilder) {
	changes := g.homeChanges()
	for _, c := range changes[:min(len(changes), maxCheckedFiles)] {
		path := "{home}/" + g.escape(c.Path)
		glob, hasWildcard := g.asGlob(c.Path)
		switch {
		case hasWildcard && c.Kind == "created" && c.Dir:
			// No assertion can find an empty folder whose name differs in each run.
		case hasWildcard && c.Kind == "created":
			assertions.assertion("file_count_min", "path", "{home}", "glob", glob)
			assertions.line("min = 1")
		case c.Kind == "deleted":
			assertions.assertion("path_not_exists", "path", path)
		case c.Kind == "modified":
			read := []string{"cksum", path}
			if c.Chmod || c.Dir {
				read = []string{"ls", "-ld", path}
			}
			step.line("\n[[steps.effects]]\nread = { type = \"shell\", argv = %s }", formatList(read))
			g.checkContent(assertions, path, c.Content)
		default:
			if !g.checkContent(assertions, path, c.Content) {
				assertions.assertion("path_exists", "path", path)
			}
		}
	}
}
