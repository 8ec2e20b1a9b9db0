package challenge

import (
	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/steps"
)

// target is a step that may be lied about. A flow's step is one target for each call of the flow.
type target struct {
	flowPath string // as row.Call.FlowPath returns it
	step     *catalogue.Step
}

func targetOf(call row.Call) target { return target{call.FlowPath(), call.Step()} }

func (t target) name() string { return t.flowPath + t.step.ID }

func (t target) inFlow() bool { return t.flowPath != "" }

func (t target) inLab() bool { return t.step.On != "" }

// findTargets adds the cli steps of a list to the row's targets, the others that start a process to its starters, and
// the exempt steps to its report.
// An exempt flow step covers all that it runs.
func (c *challengedRow) findTargets(cat *catalogue.Catalogue, list []*catalogue.Step, flowPath string) {
	for _, step := range list {
		_, isProduct := step.Kind.(steps.ProductCall)
		_, isStarter := step.Kind.(steps.ProcessStarter)
		caller, isFlow := step.Kind.(steps.FlowCaller)
		switch {
		case step.Challenge != nil && !*step.Challenge:
			c.out.Exempt = append(c.out.Exempt, report.Exemption{Step: flowPath + step.ID, Pos: step.Pos, Reason: step.Reason})
		case isProduct:
			c.targets = append(c.targets, target{flowPath, step})
		case isStarter && step.On == "":
			c.starters = append(c.starters, target{flowPath, step})
		case isFlow:
			name, _ := caller.Calls()
			c.findTargets(cat, cat.Flows[name].Steps, flowPath+step.ID+"/")
		}
	}
}
