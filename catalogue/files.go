package catalogue

import (
	"encoding/base64"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// [files] stands for write_file and copy steps. They are kept apart while the file is checked, so
// that the steps which it has in writing keep their indices and ids, and are then put first.

// filesKey is the [files] table of a journey or a checkpoint.
type filesKey struct {
	Files map[string]fileEntry `toml:"files" help:"Files to put in the box first, by their paths under the project: a text, which takes no placeholders, or a table."`
}

// fileEntry is one member of [files].
type fileEntry fileTable

type fileTable struct {
	Content *string   `toml:"content" help:"The file's text, which takes no placeholders."`
	Base64  *string   `toml:"base64" help:"The file's bytes."`
	From    *string   `toml:"from" help:"A file or folder of the catalogue to copy, such as templates/NAME."`
	Symlink *string   `toml:"symlink" help:"What it is a symbolic link to."`
	Dir     *bool     `toml:"dir" help:"true makes a folder."`
	Mode    keys.Mode `toml:"mode" help:"Permissions, such as \"0755\"."`
}

// WrittenAs returns the forms of an entry, for the schema.
func (fileEntry) WrittenAs() []any { return []any{"", fileTable{}} }

func decodeFileEntry(d *tomlfile.Decoder, v tomlfile.Value, ptr any) {
	entry := (*fileTable)(ptr.(*fileEntry))
	if text, ok := v.Raw.(string); ok {
		entry.Content = &text
		return
	}
	table, isTable := v.Raw.(map[string]any)
	if !isTable {
		d.Errorf(v.At, "%s must be the file's text in quotes, or a table with mode, symlink, base64, from or dir", v.Key)
		return
	}
	advice := func(string) string { return `a file's name with a dot goes in quotes, as in "a.txt" = "…"` }
	d.DecodeTable(v, tomlfile.TableOptions{Name: v.Key, Advice: advice}, entry)
	sources := slices.DeleteFunc([]string{"content", "base64", "from", "symlink", "dir"}, func(key string) bool { return table[key] == nil })
	switch {
	case len(sources) > 1:
		d.Errorf(v.At, "%s has %s: keep one", v.Key, strings.Join(sources, " and "))
	case table["dir"] == false, table["symlink"] == "":
		d.Errorf(v.At, "%s says nothing with its %s: give it a value, or leave it out", v.Key, sources[0])
	}
}

// steps returns the tables of the steps that put the entry at name.
func (e fileEntry) steps(name string) []map[string]any {
	mode := fmt.Sprintf("%04o", e.Mode.Bits)
	if e.From != nil {
		if name == "~" || strings.HasPrefix(name, "~/") {
			name = "{home}" + name[1:] // no shell reads the arguments of chmod
		}
		if strings.Contains(name, ":") && !strings.ContainsAny(name[:1], "{/~") {
			name = "./" + name // so that what precedes the colon is not taken for a lab
		}
		list := []map[string]any{{"type": "copy", "from": *e.From, "to": name}}
		if e.Mode.Set {
			list = append(list, map[string]any{"type": "shell", "argv": []any{"chmod", "--", mode, name}})
		}
		return list
	}
	step := map[string]any{"type": "write_file", "path": name}
	switch {
	case e.Content != nil: // In base64 no brace is taken for a placeholder.
		step["base64"] = base64.StdEncoding.EncodeToString([]byte(*e.Content))
	case e.Base64 != nil:
		step["base64"] = *e.Base64
	case e.Symlink != nil:
		step["symlink"] = *e.Symlink
	case e.Dir != nil:
		step["dir"] = true
	}
	if e.Mode.Set {
		step["mode"] = mode
	}
	return []map[string]any{step}
}

// fileStep is a step that an entry of [files] stands for.
type fileStep struct {
	*Step
	at tomlfile.Location
}

// expandFiles decodes the steps that [files] stands for. They are in order of path, so a file
// comes after a copied folder that it is in. Folders are made last, since their modes may forbid writing.
func (l *loader) expandFiles(s *source, files map[string]fileEntry) {
	byPath := map[string]string{}
	var first, folders []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		at, clean := s.root.Key("files").Key(name), path.Clean(name)
		isFolder := files[name].Dir != nil || files[name].From != nil
		switch {
		case name == "" || clean == ".." || strings.HasPrefix(clean, "../"):
			s.Errorf(at, "%q is not a path under the project: for the box's other folders, start with {home} or {tmp}", name)
		case byPath[clean] != "":
			s.Errorf(at, "%q and %q are the same file: keep one", byPath[clean], name)
		case !isFolder && (strings.HasSuffix(name, "/") || clean == "."):
			s.Errorf(at, "%q names a folder: write { dir = true }", name)
		case files[name].Dir != nil:
			folders = slices.Insert(folders, 0, name)
		default:
			first = append(first, name)
		}
		byPath[clean] = name
	}
	for _, name := range append(first, folders...) {
		at := s.root.Key("files").Key(name)
		for dir := path.Dir(path.Clean(name)); dir != "." && dir != "/"; dir = path.Dir(dir) {
			if above, listed := files[byPath[dir]]; listed && above.Dir == nil && above.From == nil {
				s.Errorf(at, "%q is below %q, which is not a folder", name, byPath[dir])
			}
		}
		for _, table := range files[name].steps(name) {
			step := new(Step)
			l.kinds.decodeStep(&s.Decoder, tomlfile.Value{Raw: table, At: at}, step)
			step.ID = fmt.Sprintf("files#%d", len(s.fileSteps))
			s.fileSteps = append(s.fileSteps, fileStep{step, at})
		}
	}
}

// checkFiles checks the paths and placeholders in [files].
func (c *checker) checkFiles() {
	for _, step := range c.fileSteps {
		c.checkStrings(step.at, step.Kind, nil)
		c.checkKind(step.at, step.Step)
	}
}

// stepsOfFiles returns the steps that [files] stands for.
func (s *source) stepsOfFiles() []*Step {
	var list []*Step
	for _, step := range s.fileSteps {
		list = append(list, step.Step)
	}
	return list
}

// putFilesFirst adds those steps to the model, once it has been checked.
func (s *source) putFilesFirst() {
	if len(s.fileSteps) == 0 {
		return
	}
	switch m := s.model.(type) {
	case *Journey:
		m.Setup = append(s.stepsOfFiles(), m.Setup...)
	case *Checkpoint:
		m.Steps = append(s.stepsOfFiles(), m.Steps...)
	}
}
