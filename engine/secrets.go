package engine

import (
	"fmt"
	"regexp"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/variables"
)

// secretError is a declared secret that cannot be given. It proves nothing of the product.
type secretError struct {
	name     string
	withheld bool
}

func (e *secretError) Error() string {
	if e.withheld {
		return "the secret " + e.name + " is given only to a checkpoint with cache = false"
	}
	return "the secret " + e.name + " is not set: export it before running journey"
}

// addSecret masks a value, or each text in it.
func (s *Session) addSecret(name string, value any) {
	switch v := value.(type) {
	case []any:
		for _, member := range v {
			s.addSecret(name, member)
		}
	case map[string]any:
		for _, member := range v {
			s.addSecret(name, member)
		}
	case bool, nil: // masking "true" everywhere would hide nothing worth hiding
	default:
		s.secrets.Add(name, variables.Format(value))
	}
}

// missingSecret finds a declared secret that is not set, and that a journey or its flows name:
// itself, or through a variable of the project's [env] or [vars].
func (s *Session) missingSecret(j *catalogue.Journey) error {
	for _, name := range s.cat.Project.Secrets {
		if _, isSet := s.declared[name]; !isSet && s.mentions(j, s.namesFor(name)) {
			return &secretError{name: name}
		}
	}
	return nil
}

func (s *Session) namesFor(secret string) *regexp.Regexp {
	pattern := regexp.QuoteMeta(secret)
	uses := regexp.MustCompile(`\benv\.` + pattern + `\b`)
	for name, value := range s.cat.Project.Env {
		if uses.MatchString(value) {
			pattern += "|" + regexp.QuoteMeta(name)
		}
	}
	pattern = `\b(` + pattern + `)\b`
	for name, value := range s.cat.Project.Vars {
		if uses.MatchString(fmt.Sprint(value)) {
			pattern += `|\{` + regexp.QuoteMeta(name) + `[.}]`
		}
	}
	return regexp.MustCompile(pattern)
}

func (s *Session) mentions(j *catalogue.Journey, pattern *regexp.Regexp) bool {
	parts := []any{&catalogue.Journey{Vars: j.Vars, Env: j.Env}}
	for step := range s.cat.Walk(j.Setup, j.Steps, j.Cleanup) {
		bare := *step
		bare.Hint = nil
		parts = append(parts, &bare, step.Kind)
	}
	for _, a := range j.Assertions {
		parts = append(parts, a.Check)
	}
	for _, part := range parts {
		for field := range variables.Fields(part) {
			if pattern.MatchString(field.Text) {
				return true
			}
		}
	}
	return false
}
