package catalogue

import (
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// cassettePlayer is a kind that may replay a cassette.
type cassettePlayer interface {
	CassetteFile() (file string, canRecord bool, err error)
}

// checkCassette checks that a step's cassette exists, unless the step can record it.
func (c *checker) checkCassette(at tomlfile.Location, player cassettePlayer) {
	file, canRecord, _ := player.CassetteFile() // Validate has reported the error.
	if file != "" && !canRecord {
		c.checkFileExists(at.Key("cassette"), file)
	}
}

// requestExtender is a kind whose requests have more members than a mock's.
type requestExtender interface{ RequestFields() []string }

// requestFields returns those members, each as "request.NAME", if the struct at ptr is such a kind or names a step of one.
func (c *checker) requestFields(ptr any) []string {
	kinds := []any{ptr}
	for field := range variables.Fields(ptr) {
		if field.As != "step" {
			continue
		}
		for _, step := range c.stepsNamed(field.Text, true) {
			kinds = append(kinds, step.Kind)
		}
	}
	var names []string
	for _, kind := range kinds {
		if extender, ok := kind.(requestExtender); ok {
			for _, member := range extender.RequestFields() {
				names = append(names, "request."+member)
			}
		}
	}
	return names
}
