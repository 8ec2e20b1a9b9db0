package catalogue

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// decodeFile decodes one file into its model, and fills in its defaults.
func (l *loader) decodeFile(s *source) {
	table := l.parse(s)
	if _, isJourney := s.model.(*Journey); isJourney && table["cases"] != nil {
		l.splitCases(s, tomlfile.Value{Raw: table, At: s.root})
	} else {
		l.decodeTable(s, table)
	}
}

// decodeTable decodes the top-level table of a file or of one case.
func (l *loader) decodeTable(s *source, table map[string]any) {
	s.Types = l.kinds.types
	s.Lenient = l.dialect.lenient
	var files filesKey
	defaultName := strings.TrimSuffix(filepath.Base(s.path), filepath.Ext(s.path))
	decode := func(noun string, shorthand ...any) {
		if !s.parsed {
			return
		}
		value := tomlfile.Value{Raw: table, At: s.root}
		if l.dialect.prepare != nil {
			value.Raw = l.dialect.prepare(s, table)
		}
		s.DecodeTable(value, tomlfile.TableOptions{Name: noun}, append([]any{s.model}, shorthand...)...)
	}
	switch m := s.model.(type) {
	case *Project:
		decode(projectFile)
		applyAllow(&s.Decoder, s.root, m.Allow)
	case *Journey:
		decode("a journey", &files, new(casesKey))
		applyAllow(&s.Decoder, s.root, m.Allow)
		m.Path = s.displayPath
		m.Name = cmp.Or(m.Name, defaultName)
		m.Lane = cmp.Or(m.Lane, "core")
		m.TierLabel = cmp.Or(m.TierLabel, "bronze")
		if len(l.Project.Secrets) > 0 {
			m.Definition = canonicalDefinition(s, table)
		}
	case *Checkpoint:
		decode("a checkpoint", &files)
		m.Path = s.displayPath
		m.Name = cmp.Or(m.Name, defaultName)
		m.Definition = canonicalDefinition(s, table)
	case *Flow:
		decode("a flow")
		m.Path = s.displayPath
		m.Name = cmp.Or(m.Name, defaultName)
		m.Definition = canonicalDefinition(s, table)
	case *Scenario:
		decode("a scenario")
		m.Path = s.displayPath
		m.Name = cmp.Or(m.Name, defaultName)
		m.Definition = canonicalDefinition(s, table)
		m.Capture.ArtifactDir = cmp.Or(m.Capture.ArtifactDir, m.Name)
	case *Trajectories:
		decode("trajectories.toml")
		m.Path = s.displayPath
	case *otboxQuarantine:
		decode("QUARANTINE.toml")
	}
	l.expandFiles(s, files.Files)
	s.assignStepIDs()
	l.dialect.complete(s)
}

// parse returns the top-level table of a file, or records why it cannot and returns nil.
func (l *loader) parse(s *source) map[string]any {
	text, problem := tomlfile.Read(s.path, s.displayPath)
	var doc *tomlfile.Document
	if problem == nil {
		doc, problem = tomlfile.Parse(text, s.displayPath)
	}
	if problem != nil {
		s.Problems = append(s.Problems, *problem)
		return nil
	}
	s.sum = sha256.Sum256(text)
	s.root = doc.Root()
	s.parsed = true
	return doc.Table
}

// canonicalDefinition encodes a file again with sorted keys and no description,
// so that an edit which changes no meaning changes no cache key.
func canonicalDefinition(s *source, table map[string]any) []byte {
	if len(s.Problems) > 0 {
		return nil
	}
	delete(table, "description")
	data, err := toml.Marshal(table)
	if err != nil {
		s.Errorf(s.root, "encoding its definition: %v", err)
	}
	return data
}

// validate calls the Validate method of value, if it has one, and reports each error at the line of its key.
func validate(d *tomlfile.Decoder, at tomlfile.Location, value any) {
	if v, ok := value.(interface{ Validate() error }); ok {
		reportErrors(d, at, v.Validate())
	}
}

// reportErrors records err, or each of the errors that it joins. A nil err is ignored.
func reportErrors(d *tomlfile.Decoder, at tomlfile.Location, err error) {
	if err == nil {
		return
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			reportErrors(d, at, err)
		}
		return
	}
	if keyErr, ok := errors.AsType[*keys.Error](err); ok {
		at = at.Path(keyErr.Key)
	}
	d.Errorf(at, "%v", err)
}
