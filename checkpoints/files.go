package checkpoints

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/lazy"
	"github.com/journey/journey/internal/lang/variables"
	"github.com/journey/journey/steps"
)

// maxExpansions bounds the placeholders of one path that are followed: variables may name each other.
const maxExpansions = 6

// fileReader finds the digests of the host's files that a checkpoint reads.
type fileReader struct {
	*catalogue.Catalogue
	home  string
	found inputs
}

func (c *Cache) readFiles(cp *catalogue.Checkpoint) (inputs, error) {
	home, _ := os.UserHomeDir() // without one, the step that needs it says so
	f := fileReader{c.config.Catalogue, home, inputs{}}
	for _, pattern := range cp.Inputs {
		base, rest := doublestar.SplitPattern(filepath.Clean(f.known(pattern)))
		base = under(f.Root, base)
		matches, err := doublestar.Glob(os.DirFS(base), rest, doublestar.WithNoFollow())
		if err != nil {
			return nil, fmt.Errorf("inputs: %q: %w", pattern, err)
		}
		if len(matches) == 0 {
			c.notice("%s: the input %q matches no file, so it adds nothing to the key", cp.Path, pattern)
		}
		for _, match := range matches {
			if err := f.addTree(filepath.Join(base, match)); err != nil {
				return nil, err
			}
		}
	}
	var places []string
	texts := f.foreseen(cp)
	for step := range f.Walk(cp.Steps, cp.Audit) {
		for _, path := range f.readBy(step) {
			places = append(places, f.places(path, texts, maxExpansions)...)
		}
	}
	for _, place := range places {
		if err := f.addTree(place); err != nil {
			return nil, err
		}
	}
	return f.found, nil
}

func under(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func (f fileReader) readBy(step *catalogue.Step) []string {
	reader, ok := step.Kind.(steps.Reader)
	if !ok {
		return nil
	}
	paths := reader.Reads()
	for field := range variables.Fields(step.Kind) {
		if path, ok := strings.CutPrefix(field.Text, "host:"); ok && !step.Sensitive {
			if rest, ok := strings.CutPrefix(path, "~"); ok {
				path = f.home + rest
			}
			paths = append(slices.Clip(paths), path)
		}
	}
	return paths
}

// known fills in the placeholders that are the same in every build.
func (f fileReader) known(text string) string {
	return strings.NewReplacer("{repo_root}", f.Root, "{catalogue}", f.Dir).Replace(text)
}

// foreseen gives the texts that each variable can have in a build, where the files say them all.
func (f fileReader) foreseen(cp *catalogue.Checkpoint) map[string][]string {
	texts := map[string][]string{}
	for name, value := range f.Project.Vars {
		texts[name] = []string{variables.Format(value)}
	}
	for step := range f.Walk(cp.Steps, cp.Audit) {
		if caller, ok := step.Kind.(steps.FlowCaller); ok {
			_, with := caller.Calls()
			for name, value := range with {
				if text := variables.Format(value); text != "{"+name+"}" {
					texts[name] = append(texts[name], text)
				}
			}
		}
	}
	for _, link := range f.Chain(cp.Name) {
		for step := range f.Walk(link.Steps, link.Audit) {
			for name := range step.Save {
				delete(texts, name)
			}
		}
	}
	return texts
}

var (
	placeholder = lazy.Regexp(`\{([\w.]+)\}`)
	inBox       = lazy.Regexp(`^\{(project|home|tmp|box_root|stage)\}`)
)

// places gives all that a path with placeholders may stand for. Where only the build
// knows a value, that is the whole folder of the repository that the file must be in.
func (f fileReader) places(path string, texts map[string][]string, depth int) (places []string) {
	if inBox().MatchString(path) {
		return nil
	}
	for _, at := range placeholder().FindAllStringSubmatchIndex(path, -1) {
		name := path[at[2]:at[3]]
		if name == "repo_root" || name == "catalogue" {
			continue
		}
		if len(texts[name]) == 0 || depth == 0 {
			dir, _ := filepath.Split(path[:at[0]])
			if dir = under(f.Dir, f.known(dir)); !strings.HasPrefix(dir+"/", f.Root+"/") && !strings.HasPrefix(dir+"/", f.Dir+"/") {
				return nil
			}
			return []string{dir}
		}
		for _, text := range texts[name] {
			places = append(places, f.places(path[:at[0]]+text+path[at[1]:], texts, depth-1)...)
		}
		return places
	}
	return []string{under(f.Dir, f.known(path))}
}

func (f fileReader) name(path string) string {
	if rel, err := filepath.Rel(f.Root, path); err == nil && (filepath.IsLocal(rel) || strings.HasPrefix(path, f.Dir)) {
		return "file " + rel
	}
	if rest, ok := strings.CutPrefix(path, f.home+"/"); ok {
		return "file ~/" + rest
	}
	return "file " + path
}

// addTree adds a file, or a folder with all in it. A symlink counts with what it leads to.
func (f fileReader) addTree(path string, above ...fs.FileInfo) error {
	name := f.name(path)
	if _, done := f.found[name]; done || f.changesByItself(path) {
		return nil
	}
	link, _ := os.Readlink(path) // none unless it is a symlink
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP) {
		if link != "" {
			f.found.add(name, link)
		}
		return nil
	} else if err != nil {
		return err
	}
	// Checkouts differ in who else may write, by their umask.
	hash := sha256.New()
	fmt.Fprintf(hash, "%o %q\n", info.Mode()&(fs.ModeType|0o755), link)
	if info.Mode().IsRegular() {
		if err := copyFile(hash, path); err != nil {
			return err
		}
	}
	f.found[name] = fmt.Sprintf("%x", hash.Sum(nil))
	if !info.IsDir() || f.leadsAway(path, link, above) || slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }) {
		return nil
	}
	children, err := os.ReadDir(path)
	for _, child := range children {
		if err := f.addTree(filepath.Join(path, child.Name()), append(slices.Clip(above), info)...); err != nil {
			return err
		}
	}
	return err
}

// leadsAway says that a symlink inside a tree names a folder of the machine's, such as /usr, and not of the repository.
func (f fileReader) leadsAway(path, link string, above []fs.FileInfo) bool {
	if link == "" || len(above) == 0 {
		return false
	}
	target, _ := filepath.EvalSymlinks(path)
	root, _ := filepath.EvalSymlinks(f.Root)
	return !strings.HasPrefix(target, root+"/")
}

// changesByItself says that a path is in the repository's own .git or .journey, which a pattern such as ** would match.
func (f fileReader) changesByItself(path string) bool {
	rel, _ := strings.CutPrefix(path, f.Root+"/")
	top, _, _ := strings.Cut(rel, "/")
	return top == ".journey" || top == ".git"
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}
