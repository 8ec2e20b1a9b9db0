package cover

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/journey/journey/internal/base/paths"
)

// v8Script is the coverage of one script in one process. A later range overrides the ones that it lies in.
type v8Script struct {
	URL       string
	Functions []struct {
		Ranges []struct{ StartOffset, EndOffset, Count int }
	}
}

// nodeSource is a script's text, in the UTF-16 units that V8 counts, and which of them ran in some process.
type nodeSource struct {
	text []uint16
	ran  []bool
}

// countNode counts the lines of the product's scripts itself, since Node has no tool that does.
func (f *Folder) countNode(_ context.Context, t *Total) error {
	files, err := f.rawFiles(t, "coverage-")
	if err != nil {
		return err
	}
	sources := map[string]*nodeSource{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		var counts struct{ Result []v8Script }
		if err := json.Unmarshal(data, &counts); err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		for _, script := range counts.Result {
			if _, known := sources[script.URL]; !known {
				sources[script.URL] = f.readScript(script.URL)
			}
			sources[script.URL].add(script)
		}
	}
	t.Unit = "lines"
	for _, source := range sources {
		source.count(t)
	}
	return nil
}

// readScript returns the source at a URL. It is empty unless that is one of the product's own files.
func (f *Folder) readScript(address string) *nodeSource {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "file" || strings.Contains(parsed.Path, "/node_modules/") {
		return &nodeSource{}
	}
	if !paths.Contains(f.RepoRoot, parsed.Path) && !paths.Contains(f.Stage, parsed.Path) {
		return &nodeSource{}
	}
	data, _ := os.ReadFile(parsed.Path) // A script that is gone has no lines.
	text := utf16.Encode([]rune(string(data)))
	return &nodeSource{text: text, ran: make([]bool, len(text))}
}

func (s *nodeSource) add(script v8Script) {
	ran := make([]bool, len(s.text))
	for _, function := range script.Functions {
		for _, r := range function.Ranges {
			for i := max(r.StartOffset, 0); i < min(r.EndOffset, len(ran)); i++ {
				ran[i] = r.Count > 0
			}
		}
	}
	for i := range ran {
		s.ran[i] = s.ran[i] || ran[i]
	}
}

// count adds the lines that are not blank to t. One is covered if all of it ran.
func (s *nodeSource) count(t *Total) {
	blank, missed := true, false
	for i, unit := range append(s.text, '\n') {
		switch {
		case unit == '\n' && !blank:
			t.Count++
			if !missed {
				t.Covered++
			}
			blank, missed = true, false
		case !unicode.IsSpace(rune(unit)):
			blank, missed = false, missed || !s.ran[i]
		}
	}
}
