package inventory

import (
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/plan"
	"github.com/journey/journey/engine/internal/run"
	"github.com/journey/journey/engine/internal/scope"
	"github.com/journey/journey/internal/reads"
	"github.com/journey/journey/steps"
)

// journeyUsage is a journey, and how it uses the product.
type journeyUsage struct {
	*catalogue.Journey
	rows      []*plan.Row
	attempted bool       // some row of it is not skipped
	calls     [][]string // the arguments of each call of the product
}

// putsFlagFirst reports whether some call starts with a flag, whose value could be taken for the command.
func (j journeyUsage) putsFlagFirst() bool {
	return slices.ContainsFunc(j.calls, func(args []string) bool {
		return len(args) > 2 && strings.HasPrefix(args[0], "-")
	})
}

// readJourneys returns how each journey uses the product. The inventory must be the same on
// every machine, so it sees no flag and none of the host's variables, and tier 1 always counts.
func readJourneys(s *run.Session) ([]journeyUsage, error) {
	project := scope.NewProject(s.Catalogue, nil, nil)
	planner := plan.Planner{Project: project}
	var journeys []journeyUsage
	for _, j := range s.Catalogue.Journeys {
		// A manual journey counts too, because it is asked for by name.
		rows, err := planner.RowsOf(j, j.Name, plan.Selection{Tiers: []int{1}})
		if err != nil {
			return nil, err
		}
		usage := journeyUsage{Journey: j, rows: rows}
		for _, row := range rows {
			if row.Skip() == nil {
				usage.attempted = true
				usage.calls = append(usage.calls, productCalls(project, row)...)
			}
		}
		journeys = append(journeys, usage)
	}
	return journeys, nil
}

// productCalls returns the arguments of each call of the product that a row may make.
func productCalls(project *scope.Project, row *plan.Row) [][]string {
	var calls [][]string
	visit := func(w reads.Walker, step *catalogue.Step) bool {
		if runner, ok := step.Kind.(steps.ProductRunner); ok {
			if args, runsProduct := runner.ProductArgs(); runsProduct && !steps.RunsOtherProgram(step.Kind) {
				calls = append(calls, w.Expand(args...))
			}
		}
		// A row that is declared to fail at a step never gets past it.
		stopsHere := row.Support() == "partial" && row.Declared.FailsAt == step.ID && !step.Soft
		return !stopsHere
	}
	j := row.Journey
	vars, _ := project.ForRow(j, row.Params) // it fails only for a --var, and there is none
	walker := reads.NewWalker(project.Catalogue, vars, j.Names, row.CheckpointName)
	// Each list has a walk of its own, because cleanup still runs after a failure.
	for _, list := range [][]*catalogue.Step{j.Setup, j.Steps, j.Cleanup} {
		walker.Walk(list, visit)
	}
	return calls
}
