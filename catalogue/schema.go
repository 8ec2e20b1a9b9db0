package catalogue

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/lang/schema"
	"github.com/journey/journey/steps"
)

// FileKinds lists the kinds of file that Schema describes.
func FileKinds() []string {
	var names []string
	for _, file := range schemaFiles() {
		names = append(names, file.Name)
	}
	return names
}

// Schema returns the JSON Schema of one kind of file, or, if kind is empty, one that every kind satisfies.
func Schema(kind string) ([]byte, error) {
	f := schemaFormat()
	if kind == "" {
		return f.JSON(f.Files...)
	}
	i := slices.Index(FileKinds(), kind)
	if i < 0 {
		return nil, fmt.Errorf("there is no kind of file %q%s", kind, suggestOrList(kind, FileKinds()))
	}
	return f.JSON(f.Files[i])
}

// journeyFile and checkpointFile have the keys of a model, and the shorthand that the loader expands.
type (
	journeyFile struct {
		Journey
		filesKey
		casesKey
	}
	checkpointFile struct {
		Checkpoint
		filesKey
	}
)

func schemaFiles() []schema.File {
	return []schema.File{
		{Name: "project", Where: projectFile, Type: reflect.TypeFor[Project](),
			Help: "The product, and what every box gets. Its folder is {repo_root}."},
		{Name: "journey", Where: "e2e/journeys/**/NAME.toml", Type: reflect.TypeFor[journeyFile](),
			Help: "One test: preconditions, steps and assertions."},
		{Name: "checkpoint", Where: "e2e/checkpoints/NAME.toml", Type: reflect.TypeFor[checkpointFile](),
			Help: "A named state of a box, built once and forked for each row."},
		{Name: "flow", Where: "e2e/flows/NAME.toml", Type: reflect.TypeFor[Flow](),
			Help: "Steps that journeys share."},
		{Name: "scenario", Where: "e2e/scenarios/NAME.toml", Type: reflect.TypeFor[Scenario](),
			Help: "How to drive a real program to record a capture."},
		{Name: "trajectories", Where: "e2e/trajectories.toml", Type: reflect.TypeFor[Trajectories](),
			Help: "The jobs that users do, for the inventory."},
	}
}

func schemaFormat() *schema.Format {
	step := schema.Family{Name: "step", Common: reflect.TypeFor[Step](), Selector: "type", Default: defaultStepType}
	for _, t := range steps.Types() {
		kind := schema.Kind{Name: t.Name, Help: t.Help, Type: reflect.TypeOf(t.New()).Elem()}
		if _, ok := t.New().(steps.ProcessStarter); !ok {
			kind.Without = processKeys()
		}
		if !hasKey(kind.Type, "argv") {
			kind.Without = append(kind.Without, "cmd")
		}
		step.Kinds = append(step.Kinds, kind)
	}
	assertion := schema.Family{Name: "assertion", Common: reflect.TypeFor[Assertion](), Selector: "kind"}
	for _, t := range assertions.Types() {
		kind := schema.Kind{Name: t.Name, Help: t.Help, Type: reflect.TypeOf(t.New()).Elem()}
		if _, ok := t.New().(assertions.Stepless); ok {
			kind.Without = []string{"step"}
		}
		assertion.Kinds = append(assertion.Kinds, kind)
	}
	return &schema.Format{Files: schemaFiles(), Families: []schema.Family{step, assertion}}
}

// processKeys returns the common keys that a step takes only if it starts a process.
func processKeys() []string { return []string{"env", "cwd", "stdin"} }
