package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/journey/journey/catalogue"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/lang/expression"
	"github.com/journey/journey/internal/lang/variables"
)

// layer is one source of variables. Those written in a file may hold placeholders themselves.
type layer struct {
	values  map[string]any
	written bool
}

// The layers of a row, each over the last.
const (
	projectLayer = iota
	checkpointLayer
	journeyLayer
	matrixLayer
	flagLayer
	savedLayer
	layerCount
)

// scope is the variables of one row, checkpoint or scenario.
type scope struct {
	s       *Session
	layers  [layerCount]layer
	nonce   string // a checkpoint has none
	secrets bool   // it may see the declared secrets
}

func (s *Session) newScope() *scope {
	v := &scope{s: s}
	v.layers[projectLayer] = layer{s.cat.Project.Vars, true}
	return v
}

// rowScope gives the variables of a row, but for those that its checkpoint saved.
func (s *Session) rowScope(j *catalogue.Journey, params map[string]any) (*scope, error) {
	v := s.newScope()
	v.nonce, v.secrets = box.NewID()+box.NewID()[:4], true
	v.layers[journeyLayer], v.layers[matrixLayer] = layer{j.Vars, true}, layer{params, true}
	return v, v.override()
}

// override types each --var as the variable that it overrides.
func (v *scope) override() error {
	if len(v.s.opts.Vars) == 0 || v.nonce == "" {
		return nil
	}
	typed := map[string]any{}
	for name, text := range v.s.opts.Vars {
		var like any = ""
		for _, l := range v.layers[:flagLayer] {
			if value, found := l.values[name]; found {
				like = value
			}
		}
		value, err := variables.ParseAs(text, like)
		if err != nil {
			return fmt.Errorf("--var %s: %w", name, err)
		}
		typed[name] = value
	}
	v.layers[flagLayer].values = typed
	return nil
}

func (v *scope) save(name string, value any) {
	if v.layers[savedLayer].values == nil {
		v.layers[savedLayer].values = map[string]any{}
	}
	v.layers[savedLayer].values[name] = value
}

// state gives what a box's checkpoint and steps have saved. A pid does not outlast its row.
func (v *scope) state() map[string]any {
	all := map[string]any{}
	maps.Copy(all, v.layers[checkpointLayer].values)
	maps.Copy(all, v.layers[savedLayer].values)
	maps.DeleteFunc(all, func(name string, _ any) bool { return variables.Reserved(name) })
	return all
}

// view is a scope as one file sees it from one box.
type view struct {
	*scope
	ctx    context.Context
	names  *variables.Names
	params map[string]any // a flow's
	box    *openBox       // nil before there is one
	stage  string         // while there is no box
	busy   []binding      // the written variables that are being replaced
}

type binding struct {
	name  string
	layer int
}

// hostScope gives the placeholders of what is read before any box: [cli], and with a row its requires, covers and locks.
func (s *Session) hostScope(row *Row, stage string) variables.Scope {
	if row == nil {
		return view{scope: s.newScope(), names: s.cat.Names, stage: stage}.placeholders()
	}
	v, _ := s.rowScope(row.journey, row.params) // Plan has refused a --var of the wrong type
	return view{scope: v, names: row.journey.Names, stage: stage}.placeholders()
}

func (w view) placeholders() variables.Scope {
	return variables.Scope{Known: w.names, Lookup: w.lookup}
}

func (w view) lookup(name string) (any, bool, error) {
	if value, found := w.params[name]; found {
		return value, true, nil
	}
	for at := layerCount - 1; at >= 0; at-- {
		value, found := w.layers[at].values[name]
		if !found || slices.Contains(w.busy, binding{name, at}) {
			continue // so a variable that names itself gets the one that it overrides
		}
		if !w.layers[at].written {
			return value, true, nil
		}
		w.busy, w.params = append(slices.Clip(w.busy), binding{name, at}), nil
		value, err := w.placeholders().Data(value)
		return value, true, err
	}
	if slices.ContainsFunc(w.busy, func(b binding) bool { return b.name == name }) {
		return nil, false, fault{fmt.Errorf("the variable %q is defined by itself, through {%s}", name, w.busy[len(w.busy)-1].name)}
	}
	return w.builtin(name)
}

func (w view) builtin(name string) (any, bool, error) {
	if host, found := strings.CutPrefix(name, "env."); found {
		return w.hostVariable(host)
	}
	paths := box.Paths{Stage: w.stage, RepoRoot: w.s.cat.Root}
	if w.box != nil {
		paths = w.box.worker.Box
		if port, named := strings.CutPrefix(name, "port."); named || name == "port" {
			if !named {
				port = ""
			}
			number, err := w.box.port(w.ctx, port)
			return int64(number), true, err
		}
	}
	if name == "repo_root" || name == "catalogue" {
		if err := w.s.needTree(w.ctx, w.box); err != nil {
			return nil, false, err
		}
	}
	var value string
	switch name {
	case "project":
		value = paths.Project
	case "home":
		value = paths.Home
	case "tmp":
		value = paths.Tmp
	case "box_root":
		value = paths.Root
	case "box_id":
		value = paths.ID
	case "repo_root":
		value = paths.RepoRoot
	case "catalogue":
		if value = w.s.cat.Dir; strings.HasPrefix(value, w.s.cat.Root) {
			value = paths.RepoRoot + value[len(w.s.cat.Root):]
		}
	case "stage":
		value = paths.Stage
	case "nonce":
		value = w.nonce
	}
	return value, value != "", nil
}

func (w view) hostVariable(name string) (any, bool, error) {
	value, isSet := w.s.declared[name]
	switch {
	case (isSet || slices.Contains(w.s.cat.Project.Secrets, name)) && !w.secrets:
		return nil, false, &secretError{name, true}
	case isSet:
		return value, true, nil
	case slices.Contains(w.s.cat.Project.Secrets, name):
		return nil, false, &secretError{name, false}
	case name == "PATH" && w.box != nil:
		return w.box.worker.Hello.Path, true, nil
	case name == "PATH":
		return box.BasePath(), true, nil
	}
	value, found := w.s.passed[name]
	return value, found, nil
}

// env gives what an expression sees, but for the results of steps.
func (w view) env() expression.Env {
	env := expression.Env{Lookup: func(name string) (any, bool, error) {
		switch name {
		case "ports":
			return family{w, "port."}, true, nil
		case "env":
			return family{w, "env."}, true, nil
		}
		value, found, err := w.lookup(name)
		if !found && err == nil && w.names.Has(name) {
			err = &variables.UnsetError{Name: name}
		}
		return value, found, err
	}}
	if env.Mask = w.s.secrets.MaskOutput; w.box != nil {
		env.Files = w.box.worker.Files(w.ctx)
	}
	return env
}

// family shows port.NAME or env.NAME to an expression as the members of one value.
type family struct {
	view
	prefix string
}

func (f family) Member(name string) (any, bool, error) { return f.lookup(f.prefix + name) }
