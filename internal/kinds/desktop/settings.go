package desktop

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"github.com/godbus/dbus/v5"

	"github.com/journey/journey/internal/host/process"
)

// Value is a setting or a D-Bus property.
type Value struct {
	Value   any    `json:"value"`
	Variant string `json:"variant"` // as gsettings and gdbus write it
}

// String returns a string value unchanged, and any other value as JSON.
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

// Setting reads a GSettings key with the gsettings program, which bypasses any application's cache. env is the
// box's current environment, which may name more schemas than when the desktop started.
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
		return Value{text, text}, nil // The parser does not support tuples and maybe types.
	}
	return Value{jsonValue(reflect.ValueOf(variant)), text}, nil
}

// Property reads a property of an object on the session bus.
func (d *Desktop) Property(ctx context.Context, destination, path, iface, name string) (Value, error) {
	if !dbus.ObjectPath(path).IsValid() {
		return Value{}, fmt.Errorf(`%q is not a D-Bus object path, such as "/org/example/App"`, path)
	}
	var variant dbus.Variant
	err := getProperty(ctx, d.session.Object(destination, dbus.ObjectPath(path)), iface, name, &variant)
	switch {
	case isErrorReply(err):
		return Value{}, faultf("%s.%s of %s %s cannot be read: %v", iface, name, destination, path, err)
	case err != nil && ctx.Err() != nil:
		return Value{}, faultf("%s does not answer: is it frozen?", destination)
	case err != nil:
		return Value{}, err
	}
	return Value{jsonValue(reflect.ValueOf(variant)), variant.String()}, nil
}

// jsonValue converts a D-Bus value to one that can be encoded as JSON.
func jsonValue(v reflect.Value) any {
	switch value := v.Interface().(type) {
	case dbus.Variant:
		return jsonValue(reflect.ValueOf(value.Value()))
	case dbus.ObjectPath, dbus.Signature:
		return fmt.Sprint(value)
	}
	switch v.Kind() {
	case reflect.Interface:
		return jsonValue(v.Elem())
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = jsonValue(v.Index(i))
		}
		return items
	case reflect.Map:
		members := map[string]any{}
		for key, member := range v.Seq2() {
			members[fmt.Sprint(key)] = jsonValue(member)
		}
		return members
	}
	return v.Interface()
}
