package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/lang/variables"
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

// shortestPart is the length from which a member of a secret list or table is masked by itself.
// Masking the 1 of {"id": 1} everywhere would ruin every report and hide nothing.
const shortestPart = 6

// addSecret masks a value, and each part of it that is at least that long.
func (s *Session) addSecret(name string, value any, shortest int) {
	switch v := value.(type) {
	case []any:
		for _, member := range v {
			s.addSecret(name, member, shortestPart)
		}
	case map[string]any:
		for _, member := range v {
			s.addSecret(name, member, shortestPart)
		}
	case bool, nil:
		return
	}
	if text := variables.Format(value); len(text) >= shortest {
		s.secrets.Add(name, text)
	}
}

// missingSecret finds a declared secret that is not set, and that a journey or its flows name.
func (s *Session) missingSecret(j *catalogue.Journey) error {
	for _, name := range s.cat.Project.Secrets {
		if _, isSet := s.declared[name]; !isSet && s.needs(j, name) {
			return &secretError{name: name}
		}
	}
	return nil
}

// needs looks for a secret's variable anywhere, and in a command for the name of an environment
// variable that would hold it. An expected text may name it freely, as a message about it does.
func (s *Session) needs(j *catalogue.Journey, secret string) bool {
	variable := `\benv\.` + regexp.QuoteMeta(secret) + `\b`
	direct, holders := regexp.MustCompile(variable), []string{secret}
	for name, value := range s.cat.Project.Env {
		if direct.MatchString(value) {
			holders = append(holders, name)
		}
	}
	for name, value := range s.cat.Project.Vars {
		if direct.MatchString(fmt.Sprint(value)) {
			variable += `|\{` + regexp.QuoteMeta(name) + `[.}]`
		}
	}
	anywhere := regexp.MustCompile(variable)
	names := func(part any, env map[string]string) bool {
		for field := range variables.Fields(part) {
			words := strings.FieldsFunc(field.Text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			reads := func(holder string) bool {
				_, byStep := env[holder]
				_, byJourney := j.Env[holder]
				return !byStep && !byJourney && slices.Contains(words, holder)
			}
			if anywhere.MatchString(field.Text) || (field.As == "argv" || field.As == "script") && slices.ContainsFunc(holders, reads) {
				return true
			}
		}
		return false
	}
	for step := range s.cat.Walk(j.Setup, j.Steps, j.Cleanup) {
		if names(step, nil) || names(step.Kind, step.Env) {
			return true
		}
	}
	return names(&catalogue.Journey{Vars: j.Vars, Env: j.Env}, nil) ||
		slices.ContainsFunc(j.Assertions, func(a *catalogue.Assertion) bool { return names(a.Check, nil) })
}
