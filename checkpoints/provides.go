package checkpoints

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/lang/values"
)

// checkProvides compares each variable that this build saved with the entry of the same name in
// provides. An inherited variable describes the parent, and was checked when that was built.
func (b *Build) checkProvides(vars map[string]any) error {
	cat, cp := b.cache.config.Catalogue, b.recipe.checkpoint
	ran := cp.Audit
	if b.recipe.capture == nil {
		ran = slices.Concat(cp.Steps, cp.Audit)
	}
	claims := provides(cat.Chain(cp.Name))
	saved := map[string]*catalogue.Step{}
	for step := range cat.Walk(ran) {
		for name := range step.Save {
			saved[name] = step
		}
	}
	var broken []string
	for _, name := range slices.Sorted(maps.Keys(claims)) {
		value, found := vars[name]
		switch {
		case saved[name] == nil:
			b.warnOfOtherSpelling(name, claims, vars)
			b.warnOfTypo(name, claims, vars)
		case !found:
			b.warnOfSkippedAudit(name, claims[name])
		case !satisfies(value, claims[name]):
			broken = append(broken, fmt.Sprintf("it provides %s = %s, but saved %s", name, values.JSON(claims[name]), values.JSON(value)))
		case isNone(claims[name]) && !isNone(value):
			b.warnAt(saved[name], warning.New(warning.AlwaysTrue, "provides has %s = %s, which is a lower bound that any value meets, and this saves more: correct provides", name, values.JSON(claims[name])))
		}
	}
	if len(broken) > 0 {
		return fmt.Errorf("%s: %s", cp.Path, strings.Join(broken, "; "))
	}
	return nil
}

// warnOfOtherSpelling warns if has_X is claimed and the audit saved X as the opposite, or the other way round.
// The precondition requires_X takes the two for the same. What an earlier step saved may describe an earlier state.
func (b *Build) warnOfOtherSpelling(claim string, claims, vars map[string]any) {
	name, hasPrefix := strings.CutPrefix(claim, "has_")
	if !hasPrefix {
		name = "has_" + claim
	}
	claimed, isBool := claims[claim].(bool)
	if !isBool || claims[name] != nil || vars[name] != !claimed {
		return
	}
	for step := range b.cache.config.Catalogue.Walk(b.recipe.checkpoint.Audit) {
		if step.Save[name] != "" {
			b.warnOfMisnamed(step, name, claim)
		}
	}
}

// warnOfMisnamed warns that a step saves, under another name, a value that would not meet a claim.
func (b *Build) warnOfMisnamed(step *catalogue.Step, name, claim string) {
	b.warnAt(step, warning.New(warning.MissingReference, "this saves %s, so nothing checks %s in provides, which it would not meet: give both one name", name, claim))
}

// warnOfTypo warns if the audit saved a value of a claim's type that would not meet it, under nearly its name.
func (b *Build) warnOfTypo(claim string, claims, vars map[string]any) {
	for step := range b.cache.config.Catalogue.Walk(b.recipe.checkpoint.Audit) {
		name, isNear := suggest.Nearest(claim, slices.Collect(maps.Keys(step.Save)))
		// user and users, or v1 and v2, are two things.
		isTypo := isNear && !strings.HasPrefix(claim, name) && !strings.HasPrefix(name, claim) && !strings.ContainsAny(name, "0123456789")
		if isTypo && claims[name] == nil && values.Kind(vars[name]) == values.Kind(claims[claim]) && !satisfies(vars[name], claims[claim]) {
			b.warnOfMisnamed(step, name, claim)
		}
	}
}

// warnOfSkippedAudit warns if the state that was built kept the audit from saving an entry of provides.
// A condition on the machine or a setting says nothing against the claim, and nor does finding nothing where none is claimed.
func (b *Build) warnOfSkippedAudit(name string, claim any) {
	cat := b.cache.config.Catalogue
	if isNone(claim) {
		return
	}
	for step := range cat.Walk(b.recipe.checkpoint.Audit) {
		condition, err := cat.Expressions.Compile(step.If)
		if err != nil || !condition.ReadsFiles() && len(condition.Steps()) == 0 {
			continue
		}
		for inner := range cat.Walk([]*catalogue.Step{step}) {
			if inner.Save[name] != "" {
				b.warnAt(step, warning.New(warning.NeverRuns, "its if was false, so nothing checks %s in provides: remove the if, or correct the state", name))
				return
			}
		}
	}
}

// warnAt raises a warning at a step, unless the step allows it.
func (b *Build) warnAt(step *catalogue.Step, w warning.Warning) {
	if !slices.Contains(step.Allow, string(w.Name)) {
		w.File, w.Line = step.Pos.File, step.Pos.Line
		b.warnings = append(b.warnings, w)
	}
}

// isNone reports whether a value is 0, false or an empty list.
func isNone(value any) bool {
	list, isList := value.([]any)
	return isList && len(list) == 0 || value == false || values.Equal(value, int64(0))
}

// satisfies reports whether a value meets every precondition that the claim in provides would meet:
// it is at least that number, has all the members of that list, or else is equal to it.
func satisfies(value, claim any) bool {
	ask := catalogue.Ask{Key: "value", Value: claim}
	if _, isList := claim.([]any); isList {
		ask.Key = "requires_value" // The prefix asks for the members, not for an equal list.
	}
	return ask.Unmet(map[string]any{"value": value}) == ""
}
