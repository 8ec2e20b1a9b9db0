package variables

import (
	"fmt"
	"reflect"
)

// Struct returns a pointer to a copy of the struct at ptr, with every field expanded as its `as` tag says.
func (s Scope) Struct(ptr any) (any, error) {
	if err := s.replace(reflect.ValueOf(&ptr).Elem(), Field{}); err != nil {
		return nil, err
	}
	return ptr, nil
}

// replace expands the settable v in place. Whatever v points to is copied first, because rows share it.
func (s Scope) replace(v reflect.Value, f Field) error {
	if v.Kind() == reflect.Struct {
		return s.replaceStruct(v, f)
	}
	if v.IsZero() {
		return nil
	}
	switch v.Kind() {
	case reflect.String:
		return s.replaceString(v, f)
	case reflect.Pointer:
		inner := settableCopy(v.Elem())
		v.Set(inner.Addr())
		return s.replace(inner, f)
	case reflect.Interface:
		return s.replaceAny(v, f)
	case reflect.Slice:
		return s.replaceList(v, f)
	case reflect.Map:
		return s.replaceTable(v, f)
	}
	return nil
}

func (s Scope) replaceStruct(v reflect.Value, f Field) error {
	for _, m := range stringFields(v.Type()) {
		inner := f.child(v, m)
		if !inner.takesPlaceholders() {
			continue
		}
		if !s.Known.keepsTypeOf(m.key) {
			inner.As = ""
		}
		if err := s.replace(v.Field(m.index), inner); err != nil {
			return err
		}
	}
	return nil
}

func settableCopy(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (s Scope) replaceString(v reflect.Value, f Field) (err error) {
	if f.Shell, err = s.Text(f.Shell); err != nil {
		return err
	}
	text, err := s.expand(v.String(), f)
	v.SetString(text)
	return err
}

func (s Scope) replaceAny(v reflect.Value, f Field) error {
	if text, ok := v.Interface().(string); ok && f.As == "data" {
		value, err := s.expandTyped(text)
		v.Set(reflect.ValueOf(&value).Elem())
		return err
	}
	inner := settableCopy(v.Elem())
	err := s.replace(inner, f)
	v.Set(inner)
	return err
}

func (s Scope) replaceList(v reflect.Value, f Field) error {
	argvType := reflect.TypeFor[[]string]()
	if f.As == "argv" && v.CanConvert(argvType) {
		argv, err := s.Argv(v.Convert(argvType).Interface().([]string))
		v.Set(reflect.ValueOf(argv).Convert(v.Type()))
		return err
	}
	v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
	for i := range v.Len() {
		if err := s.replace(v.Index(i), f); err != nil {
			return err
		}
	}
	return nil
}

func (s Scope) replaceTable(v reflect.Value, f Field) error {
	table := reflect.MakeMapWithSize(v.Type(), v.Len())
	for _, written := range sortedKeys(v) {
		key := settableCopy(written)
		value := settableCopy(v.MapIndex(written))
		if err := s.replace(key, Field{}); err != nil {
			return err
		}
		if table.MapIndex(key).IsValid() {
			return fmt.Errorf("the key %q is the same as another of its table once placeholders are replaced", written)
		}
		if err := s.replace(value, f); err != nil {
			return err
		}
		table.SetMapIndex(key, value)
	}
	v.Set(table)
	return nil
}
