package catalogue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/tomlfile"
)

// applyAllow checks the allow key of a table, and accepts those warnings in it.
func applyAllow(d *tomlfile.Decoder, table tomlfile.Location, names []string) {
	for i, name := range names {
		if known := warning.Names(); !slices.Contains(known, name) {
			d.Errorf(table.Key("allow").Index(i), "there is no warning %q%s", name,
				cmp.Or(suggest.Hint(name, known), ": it is one of "+strings.Join(known, ", ")))
		}
	}
	d.Allow(table, names)
}

// recordKindWarnings records what a step's or an assertion's kind has to say of its own keys.
func recordKindWarnings(d *tomlfile.Decoder, at tomlfile.Location, kind any) {
	if check, ok := kind.(assertions.Vacuous); ok {
		if key, why := check.AlwaysHolds(); key != "" {
			d.ErrorUnlessLenient(at.Path(key), warning.AlwaysTrue, "%s", why)
		}
	}
	if source, ok := kind.(warning.Source); ok {
		for _, w := range source.Warnings() {
			d.Warnf(at.Path(w.Key), w.Name, "%s", w.Message)
		}
	}
}

// settleWarnings puts the warnings that the project does not allow into the catalogue.
// Under strict it returns them as problems instead.
func (l *loader) settleWarnings(found []warning.Warning) (problems []Problem) {
	toldOfProduct := false
	for _, w := range warning.Sorted(found) {
		isRepeat := toldOfProduct && w.Message == noProduct // one line in journey.toml mends them all
		toldOfProduct = toldOfProduct || w.Message == noProduct
		switch {
		case isRepeat:
		case slices.Contains(l.Project.Allow, string(w.Name)):
		case l.Project.Strict || l.options.Strict:
			problems = append(problems, Problem{Pos: keys.Pos{File: w.File, Line: w.Line}, Message: w.Text()})
		default:
			l.NamedWarnings = append(l.NamedWarnings, w)
			l.Warnings = append(l.Warnings, w.String())
		}
	}
	return problems
}
