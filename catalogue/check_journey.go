package catalogue

import (
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/lang/tomlfile"
	"github.com/journey/journey/internal/lang/variables"
)

// maxRows is the most that one journey may come to.
const maxRows = 10_000

// expandedKeys are the top-level keys of a journey that take placeholders.
type expandedKeys struct {
	Requires []string          `toml:"requires"`
	Covers   []string          `toml:"covers"`
	Locks    []string          `toml:"locks"`
	Vars     map[string]any    `toml:"vars"`
	Env      map[string]string `toml:"env"`
}

func (c *checker) journey(j *Journey) {
	// A mistyped [[steps]] or reason has been reported already.
	if decoded := len(c.Problems) == 0; decoded && len(j.Steps) == 0 && j.Disposition == "" {
		c.Fault(c.root.Key("steps"), "a journey with no steps checks nothing: add [[steps]], or a disposition and a reason")
	} else if decoded && j.Disposition != "" && strings.TrimSpace(j.Reason) == "" {
		c.Fault(c.root.Key("disposition"), `a disposition needs a reason: add reason = "…"`)
	}
	c.pins(j)
	c.preconditions(j)
	c.matrix(j)
	c.definitions(c.root.Key("vars"), j.Vars)
	c.environment(c.root.Key("env"), j.Env)
	c.globs(c.root.Key("covers"), j.Covers)
	c.fields(c.root, &expandedKeys{j.Requires, j.Covers, j.Locks, j.Vars, j.Env}, nil)
	for i, name := range j.Record {
		c.variable(c.root.Key("record").Index(i), "record", name)
	}
	for i := range j.Declared {
		c.declared(c.root.Key("declared").Index(i), &j.Declared[i], j)
	}
	c.steps("setup", j.Setup)
	c.steps("steps", j.Steps)
	for i, assertion := range j.Assertions {
		c.assertion(c.root.Key("assertions").Index(i), assertion, j)
	}
	c.steps("cleanup", j.Cleanup)
}

// variable checks a key that holds a variable's name. In otbox's dialect the checkpoint that saves it may be yet to write.
func (c *checker) variable(at tomlfile.Place, key, name string) {
	if !c.names.Has(name) && !c.incomplete {
		c.Doubt(at, "%s names %q, which is not a variable%s", key, name, suggest.Hint(name, c.names.All()))
	}
}

func (c *checker) pins(j *Journey) {
	c.pin(c.root.Key("seed"), j.Seed)
	if j.Seed != "" && len(j.FromCheckpoints) > 0 {
		c.Doubt(c.root.Key("seed"), "seed and from_checkpoints both choose the checkpoint: keep one")
	}
	for i, name := range j.FromCheckpoints {
		at := c.root.Key("from_checkpoints").Index(i)
		c.pin(at, name)
		if name == "" {
			c.Fault(at, "from_checkpoints has an empty name")
		} else if slices.Index(j.FromCheckpoints, name) < i {
			c.Doubt(at, "from_checkpoints has %q twice", name)
		}
	}
}

func (c *checker) matrix(j *Journey) {
	rows := max(1, len(j.FromCheckpoints))
	for _, axis := range j.Matrix {
		at := c.root.Key("matrix").Key(axis.Name)
		c.definition(at, axis.Name)
		if axis.Values != nil && len(axis.Values) == 0 {
			c.Fault(at, "the axis %s has no values, so the journey would have no rows", axis.Name)
		}
		c.fields(at, &axis.Values, nil)
		rows = min(rows*len(axis.Values), maxRows+1)
		seen := map[string]bool{}
		for i, value := range axis.Values {
			table, isTable := value.(map[string]any)
			if isTable {
				value = table["name"]
			}
			switch value.(type) {
			case nil, []any, map[string]any:
				c.Fault(at.Index(i), `a value of the axis %s must be a text, a number, true or false, or a table with a name: { name = "…", … }`, axis.Name)
				continue
			}
			label := variables.Format(value)
			if seen[label] {
				c.Fault(at.Index(i), "the axis %s has %q twice, and two rows would have one name", axis.Name, label)
			}
			seen[label] = true
		}
	}
	if rows > maxRows {
		c.Fault(c.root.Key("matrix"), "one journey may have at most 10,000 rows, and this one has more: drop values, or split it")
	}
}

// axisValues gives every value that name, which is an axis or a member of one, takes in this file.
// It says false where name is neither.
func (c *checker) axisValues(name string) ([]any, bool) {
	j, ok := c.model.(*Journey)
	if !ok {
		return nil, false
	}
	head, member, dotted := strings.Cut(name, ".")
	i := slices.IndexFunc(j.Matrix, func(a Axis) bool { return a.Name == head })
	if i < 0 {
		return nil, false
	}
	if !dotted {
		return j.Matrix[i].Values, true
	}
	var values []any
	for _, value := range j.Matrix[i].Values {
		if table, _ := value.(map[string]any); table[member] != nil {
			values = append(values, table[member])
		}
	}
	return values, true
}

// axisMember checks that some table of an axis has a member.
func (c *checker) axisMember(at tomlfile.Place, axis, member string) {
	values, _ := c.axisValues(axis)
	var members []string
	for _, value := range values {
		table, _ := value.(map[string]any)
		if table[member] != nil {
			return
		}
		members = slices.AppendSeq(members, maps.Keys(table))
	}
	if len(members) > 0 {
		c.Fault(at, "no value of the axis %s has %q%s", axis, member, suggest.Hint(member, members))
	}
}

func (c *checker) declared(at tomlfile.Place, d *Declared, j *Journey) {
	if d.When != "" {
		c.expression(at.Key("when"), d.When, []string{"checkpoint", "driver", "os"})
	}
	var ids []string
	for step := range c.Walk(j.Steps) {
		ids = append(ids, step.ID)
	}
	switch {
	case d.Support == "partial" && d.FailsAt == "":
		c.Fault(at.Key("support"), `support = "partial" needs fails_at, the id of the step that fails`)
	case d.FailsAt != "" && (d.Support == "full" || d.Support == "none"):
		c.Fault(at.Key("fails_at"), `fails_at goes only with support = "partial"`)
	case d.FailsAt != "" && !slices.Contains(ids, d.FailsAt):
		c.Fault(at.Key("fails_at"), "fails_at names %q, which is not the id of one of [[steps]]%s", d.FailsAt, orList(d.FailsAt, ids))
	}
}

func (c *checker) assertion(at tomlfile.Place, a *Assertion, j *Journey) {
	if c.exhausted() {
		return
	}
	var step *Step
	if _, stepless := a.Check.(assertions.Stepless); stepless {
		if a.Step != "" {
			c.Doubt(at.Key("step"), "a %s assertion reads no step's result: remove step", a.Kind)
			a.Step = ""
		}
	} else if a.Step != "" {
		if step = c.earlier[a.Step]; step == nil && j.Disposition == "" {
			c.unknownStep(at.Key("step"), a.Step)
		}
	}
	if step != nil {
		if _, ok := a.Check.(assertions.ReturncodeJudge); ok && step.ExpectReturncode.Codes == nil {
			step.Lenient = step.Lenient || !step.ExpectReturncode.Any
			step.ExpectReturncode.Any = true
		}
		if _, ok := a.Check.(assertions.ChangeReader); ok {
			step.Compared = true
		}
		if _, ok := a.Check.(assertions.MemoryReader); ok {
			step.Measured = true
		}
	}
	if referrer, ok := a.Check.(assertions.Referrer); ok {
		if key, id, name := referrer.Refers(); id != "" {
			c.earlierStep(at.Key(key), id, false)
		} else if name != "" {
			c.variable(at.Key(key), key, name)
		}
	}
	sees := c.resultNames(step)
	c.fields(at, a, sees)
	c.fields(at, a.Check, sees)
}

// orList suggests the nearest of names, and failing that lists them.
func orList(name string, names []string) string {
	if hint := suggest.Hint(name, names); hint != "" || len(names) == 0 || len(names) > 20 {
		return hint
	}
	return ": there are " + quoted(names)
}
