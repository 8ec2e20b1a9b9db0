package scope

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/secrets"
	"github.com/journey/journey/internal/lang/variables"
)

// SecretError reports a declared secret that is not set, or that a cached checkpoint asked for.
type SecretError struct {
	name     string
	withheld bool
}

func (e *SecretError) Error() string {
	if e.withheld {
		return "the secret " + e.name + " is given only to a checkpoint with cache = false"
	}
	return "the secret " + e.name + " is not set: export it before running journey"
}

// minMemberLength is the length from which a member of a secret list or table is masked by itself.
// Masking the 1 of {"id": 1} everywhere would ruin every report and hide nothing.
const minMemberLength = 6

// AddSecret masks a saved value from now on, and the longer members of a list or table too.
func (s *Scope) AddSecret(name string, value any) { s.addSecret(name, value, 1) }

func (s *Scope) addSecret(name string, value any, minLength int) {
	switch v := value.(type) {
	case []any:
		for _, member := range v {
			s.addSecret(name, member, minMemberLength)
		}
	case map[string]any:
		for _, member := range v {
			s.addSecret(name, member, minMemberLength)
		}
	case bool, nil:
		return
	}
	if text := variables.Format(value); len(text) >= minLength {
		s.Secrets.Add(name, text)
		s.project.Secrets.Add(name, text)
		if !s.HasNonce() {
			s.project.CheckpointSecrets.Add(name, text)
		}
	}
}

// PassSecretsOn makes this scope's secrets those of the checkpoint that it builds.
func (s *Scope) PassSecretsOn(checkpoint string) { s.project.byCheckpoint.Store(checkpoint, s.Secrets) }

// InheritSecrets adds the secrets of a checkpoint that one of the scope's boxes is forked from.
func (s *Scope) InheritSecrets(checkpoint string) {
	set, built := s.project.byCheckpoint.Load(checkpoint)
	if !built {
		return // a snapshot from the cache holds no secret
	}
	s.Secrets.AddAll(set.(*secrets.Set).Values())
}

// CheckSecrets returns a *SecretError if a journey or its flows use a declared secret that is not set.
func (p *Project) CheckSecrets(j *catalogue.Journey) error {
	for _, name := range p.Catalogue.Project.Secrets {
		if _, isSet := p.SecretEnv[name]; !isSet && p.usesSecret(j, name) {
			return &SecretError{name: name}
		}
	}
	return nil
}

func (p *Project) usesSecret(j *catalogue.Journey, secret string) bool {
	search := newSecretSearch(&p.Catalogue.Project, j, secret)
	for step := range p.Catalogue.Walk(j.Setup, j.Steps, j.Cleanup) {
		if search.finds(step, nil) || search.finds(step.Kind, step.Env) {
			return true
		}
	}
	if search.finds(&catalogue.Journey{Vars: j.Vars, Env: j.Env}, nil) {
		return true
	}
	return slices.ContainsFunc(j.Assertions, func(a *catalogue.Assertion) bool { return search.finds(a.Check, nil) })
}

// secretSearch finds the uses of one secret in a journey.
type secretSearch struct {
	// placeholder matches env.NAME, and the project's variables that are defined from it.
	placeholder *regexp.Regexp
	// envNames are the environment variables that would hold the secret.
	envNames   []string
	journeyEnv map[string]string
}

func newSecretSearch(project *catalogue.Project, j *catalogue.Journey, secret string) secretSearch {
	pattern := `\benv\.` + regexp.QuoteMeta(secret) + `\b`
	direct := regexp.MustCompile(pattern)
	envNames := []string{secret}
	for name, value := range project.Env {
		if direct.MatchString(value) {
			envNames = append(envNames, name)
		}
	}
	for name, value := range project.Vars {
		if direct.MatchString(fmt.Sprint(value)) {
			pattern += `|\{` + regexp.QuoteMeta(name) + `[.}]`
		}
	}
	return secretSearch{placeholder: regexp.MustCompile(pattern), envNames: envNames, journeyEnv: j.Env}
}

// finds reports whether any key of a struct uses the secret. The bare name of an environment
// variable counts only in a command, since an expected message may well mention it.
func (s secretSearch) finds(keys any, stepEnv map[string]string) bool {
	for field := range variables.Fields(keys) {
		if s.placeholder.MatchString(field.Text) {
			return true
		}
		if (field.As == "argv" || field.As == "script") && s.readsEnv(field.Text, stepEnv) {
			return true
		}
	}
	return false
}

// readsEnv reports whether a command names a variable that holds the secret, and that the journey does not set itself.
func (s secretSearch) readsEnv(command string, stepEnv map[string]string) bool {
	words := strings.FieldsFunc(command, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(s.envNames, func(name string) bool {
		_, setByStep := stepEnv[name]
		_, setByJourney := s.journeyEnv[name]
		return !setByStep && !setByJourney && slices.Contains(words, name)
	})
}
