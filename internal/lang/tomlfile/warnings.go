package tomlfile

import (
	"slices"

	"github.com/journey/journey/internal/base/warning"
)

type locatedWarning struct {
	at      Location
	warning warning.Warning
}

// Warnf records a warning.
func (d *Decoder) Warnf(at Location, name warning.Name, format string, args ...any) {
	d.warnings = append(d.warnings, locatedWarning{at, warning.New(name, format, args...)})
}

// ErrorUnlessLenient records a problem, or a warning of that name if the decoder is lenient.
func (d *Decoder) ErrorUnlessLenient(at Location, name warning.Name, format string, args ...any) {
	if d.Lenient {
		d.Warnf(at, name, format, args...)
	} else {
		d.Errorf(at, format, args...)
	}
}

// Allow accepts the warnings with these names in a table and all below it, whenever they are recorded.
func (d *Decoder) Allow(table Location, names []string) {
	if len(names) == 0 {
		return
	}
	if d.allowed == nil {
		d.allowed = map[int32][]string{}
	}
	d.allowed[table.node] = names
}

// Warnings returns the recorded warnings that are not allowed.
func (d *Decoder) Warnings() []warning.Warning {
	var list []warning.Warning
	for _, found := range d.warnings {
		if w := found.warning; !d.isAllowed(found.at, w.Name) {
			pos := found.at.Pos()
			w.File, w.Line = pos.File, pos.Line
			list = append(list, w)
		}
	}
	return list
}

func (d *Decoder) isAllowed(at Location, name warning.Name) bool {
	for node := at.node; ; node = at.doc.nodes[node].parent {
		if slices.Contains(d.allowed[node], string(name)) {
			return true
		}
		if node == 0 {
			return false
		}
	}
}
