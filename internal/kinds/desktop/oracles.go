package desktop

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/host/process"
)

const clipboardLimit = result.MemoryLimit

// Clipboard is the clipboard's text, which is empty when it holds none.
type Clipboard struct {
	Text string `json:"text"`
}

func (c Clipboard) String() string { return c.Text }

// Clipboard asks the clipboard's owner for its text.
func (d *Desktop) Clipboard(ctx context.Context) (Clipboard, error) {
	var text []byte
	var err error
	if d.x != nil {
		err = d.x.with(ctx, func(x *xConn) error { text, err = x.clipboard(); return err })
	} else if remote, remoteErr := d.remoteSession(ctx); remoteErr != nil {
		return Clipboard{}, remoteErr
	} else {
		text, err = remote.clipboard(ctx)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return Clipboard{}, faultf("the clipboard's owner does not answer: is it frozen?")
	case len(text) > clipboardLimit:
		return Clipboard{}, fmt.Errorf("the clipboard holds more than %d MiB, which is the most that is read", clipboardLimit>>20)
	}
	return Clipboard{string(text)}, err
}

// Process is one of the row's.
type Process struct {
	PID     int    `json:"pid"`
	Start   uint64 `json:"start"` // in clock ticks since boot
	Parent  int    `json:"parent"`
	Name    string `json:"name"`
	Command string `json:"command"`
	Desktop bool   `json:"desktop"` // it is a part of the desktop, or was started by one
}

func (p Process) String() string { return fmt.Sprintf("%d %s", p.PID, p.Command) }

// Processes lists the living processes of the row, oldest first.
func (d *Desktop) Processes() []Process {
	list := []Process{}
	for _, p := range process.Descendants() {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", p.PID)) // none, if it has just ended
		own := slices.ContainsFunc(d.parts, func(own part) bool { return own.PID == p.Session })
		list = append(list, Process{p.PID, p.Start, p.Parent, strings.TrimSpace(string(name)), p.Command, own})
	}
	slices.SortFunc(list, func(a, b Process) int { return cmp.Or(cmp.Compare(a.Start, b.Start), a.PID-b.PID) })
	return list
}

// Value is a setting or a D-Bus property.
type Value struct {
	Value   any    `json:"value"`
	Variant string `json:"variant"` // as gsettings and gdbus write it
}

// String gives a text as it is, and any other value as JSON.
func (v Value) String() string {
	if text, ok := v.Value.(string); ok {
		return text
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // key bindings are written <Alt>F4
	if encoder.Encode(v.Value) != nil {
		return v.Variant
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// Setting reads a GSettings key in a process of its own, so that no application's cache is asked.
// env is the box's, which may name more schemas than when the desktop started.
func (d *Desktop) Setting(ctx context.Context, env []string, schema, key string) (Value, error) {
	var stdout, stderr bytes.Buffer
	spec := process.Spec{Argv: []string{"gsettings", "get", schema, key}, Env: env, Dir: d.config.Cwd}
	exit, err := process.Run(ctx, spec, nil, &stdout, &stderr)
	if err != nil {
		return Value{}, err
	}
	if exit.Code != 0 {
		return Value{}, faultf("the setting %s %s cannot be read: %s", schema, key, strings.TrimSpace(stderr.String()))
	}
	text := strings.TrimSuffix(stdout.String(), "\n")
	variant, err := dbus.ParseVariant(text, dbus.Signature{})
	if err != nil {
		return Value{text, text}, nil // a tuple or a maybe, which the parser does not take
	}
	return Value{plain(reflect.ValueOf(variant)), text}, nil
}

// Property reads a property of an object on the session bus.
func (d *Desktop) Property(ctx context.Context, destination, path, iface, name string) (Value, error) {
	if !dbus.ObjectPath(path).IsValid() {
		return Value{}, fmt.Errorf(`%q is not a D-Bus object path, such as "/org/example/App"`, path)
	}
	var variant dbus.Variant
	err := getProperty(ctx, d.session.Object(destination, dbus.ObjectPath(path)), iface, name, &variant)
	switch {
	case refused(err):
		return Value{}, faultf("%s.%s of %s %s cannot be read: %v", iface, name, destination, path, err)
	case err != nil && ctx.Err() != nil:
		return Value{}, faultf("%s does not answer: is it frozen?", destination)
	case err != nil:
		return Value{}, err
	}
	return Value{plain(reflect.ValueOf(variant)), variant.String()}, nil
}

// plain turns a D-Bus value into one that JSON can hold.
func plain(v reflect.Value) any {
	switch value := v.Interface().(type) {
	case dbus.Variant:
		return plain(reflect.ValueOf(value.Value()))
	case dbus.ObjectPath, dbus.Signature:
		return fmt.Sprint(value)
	}
	switch v.Kind() {
	case reflect.Interface:
		return plain(v.Elem())
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = plain(v.Index(i))
		}
		return items
	case reflect.Map:
		members := map[string]any{}
		for key, member := range v.Seq2() {
			members[fmt.Sprint(key)] = plain(member)
		}
		return members
	}
	return v.Interface()
}
