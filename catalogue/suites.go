package catalogue

import (
	"path"
	"path/filepath"
	"strings"

	"github.com/journey/journey/internal/base/paths"
)

// nameJourneys gives each journey its FullName, and makes that its Name too where another
// folder has a file of the same name. It reports the names that are invalid, or still taken.
func (l *loader) nameJourneys() {
	var journeys []*source
	firstFile := map[string]string{} // by name
	repeated := map[string]bool{}
	for _, s := range l.sources {
		j, ok := s.model.(*Journey)
		if !ok {
			continue
		}
		journeys = append(journeys, s)
		if first, seen := firstFile[j.Name]; !s.outside && seen && first != s.path {
			repeated[j.Name] = true
		}
		if !s.outside {
			firstFile[j.Name] = s.path
		}
	}
	root := l.Folder("journeys")
	taken := map[string]*source{}
	for _, s := range journeys {
		j := s.model.(*Journey)
		fileName := j.Name
		if j.Case != "" {
			j.Name += "/" + j.Case
		}
		j.FullName = j.Name
		if s.outside {
			continue
		}
		folder, _ := paths.Below(root, filepath.Dir(s.path))
		j.FullName = strings.TrimPrefix(path.Join(folder, j.Name), "/")
		if repeated[fileName] {
			j.Name = j.FullName
		}
		if !s.parsed {
			continue
		}
		if !isPlainName(fileName) || isTOML(fileName) {
			s.Errorf(s.root.Key("name"), "%q cannot be a journey's name: %s, and not end in .toml", fileName, plainNameRule)
		}
		for _, name := range []string{j.Name, j.FullName} {
			if first := taken[name]; first != nil && first != s {
				s.Errorf(s.root.Key("name"), "the journey in %s is already named %q: rename one of the two", first.displayPath, name)
				break
			}
			taken[name] = s
		}
	}
}

// cutCase splits FILE.toml/CASE. For any other argument the case is empty.
func cutCase(arg string) (file, name string) {
	if dir, name := path.Split(arg); isTOML(strings.TrimSuffix(dir, "/")) && !isTOML(name) {
		return strings.TrimSuffix(dir, "/"), name
	}
	return arg, ""
}

// mayBeName reports whether an argument with a slash can be a name such as FOLDER/FILE or FILE/CASE.
func mayBeName(arg string) bool {
	return !isTOML(arg) && !strings.HasPrefix(arg, "/") && !strings.HasPrefix(arg, ".")
}
