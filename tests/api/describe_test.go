package api_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// api is the exported API of a module as a program outside it sees it. Each line is a name, a space and what the name
// is. A line does not tell where a type is declared, so a type may move to an internal package and leave an alias.
type api struct {
	lines []string

	// A type may have several names: the declared one, and aliases in public packages. Lines use one of them.
	preferred map[*types.TypeName]string // by declaration
	synonyms  map[string]string          // from each of the other names
}

// loadAPI describes the public packages of the module in dir.
func loadAPI(t *testing.T, dir string) *api {
	t.Helper()
	var paths []string
	for _, p := range goList(t, dir, "./...") {
		if p.isPublic() {
			paths = append(paths, p.ImportPath)
		}
	}
	exportFiles := map[string]string{}
	for _, p := range goList(t, dir, append([]string{"-export", "-deps"}, paths...)...) {
		exportFiles[p.ImportPath] = p.Export
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exportFiles[path])
	})
	var packages []*types.Package
	for _, path := range paths {
		p, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return describe(packages...)
}

// describe returns the API of the given public packages.
func describe(packages ...*types.Package) *api {
	var exported []types.Object
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if token.IsExported(name) {
				exported = append(exported, p.Scope().Lookup(name))
			}
		}
	}
	a := &api{preferred: map[*types.TypeName]string{}, synonyms: map[string]string{}}
	for _, object := range exported {
		a.recordAlias(object, packages)
	}
	for _, object := range exported {
		a.addObject(object)
	}
	slices.Sort(a.lines)
	return a
}

func qualifiedName(object types.Object) string {
	if object.Pkg() == nil {
		return object.Name()
	}
	return object.Pkg().Name() + "." + object.Name()
}

// recordAlias notes object if it is an alias. A type keeps its declared name if that is public, and otherwise takes
// the name of its first alias.
func (a *api) recordAlias(object types.Object, public []*types.Package) {
	alias, ok := object.(*types.TypeName)
	if !ok || !alias.IsAlias() {
		return
	}
	target, ok := types.Unalias(alias.Type()).(*types.Named)
	if !ok || target.TypeArgs().Len() > 0 {
		return
	}
	declared := target.Obj()
	if a.preferred[declared] == "" {
		a.preferred[declared] = qualifiedName(alias)
		if declared.Exported() && slices.Contains(public, declared.Pkg()) {
			a.preferred[declared] = qualifiedName(declared)
		}
	}
	a.synonyms[qualifiedName(declared)] = a.preferred[declared]
	a.synonyms[qualifiedName(alias)] = a.preferred[declared]
}

var typeName = regexp.MustCompile(`\w+\.\w+`)

// respell returns a line of api.txt with today's preferred names. A line written when a type had no public name
// therefore still holds once the type has one.
func (a *api) respell(line string) string {
	name, description, _ := strings.Cut(line, " ")
	return name + " " + typeName.ReplaceAllStringFunc(description, func(old string) string {
		if preferred, ok := a.synonyms[old]; ok {
			return preferred
		}
		return old
	})
}

func (a *api) add(format string, args ...any) {
	a.lines = append(a.lines, fmt.Sprintf(format, args...))
}

func (a *api) addObject(object types.Object) {
	name := qualifiedName(object)
	switch object := object.(type) {
	case *types.Const:
		a.add("%s const %s = %s", name, a.typeString(object.Type()), object.Val().ExactString())
	case *types.Var:
		a.add("%s var %s", name, a.typeString(object.Type()))
	case *types.Func:
		a.add("%s func%s", name, a.signature(object.Signature()))
	case *types.TypeName:
		a.addType(name, types.Unalias(object.Type()))
	}
}

func (a *api) addType(name string, typ types.Type) {
	var parameters string
	if named, ok := typ.(*types.Named); ok && named.TypeArgs().Len() == 0 {
		parameters = a.typeParameters(named.TypeParams())
	}
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		a.add("%s type%s struct", name, parameters)
		a.addFields(name, typ)
		a.addMethods(name, typ)
	case *types.Interface:
		// The methods share one line, because a new one breaks the types that implement the interface.
		a.add("%s type%s %s", name, parameters, a.typeString(underlying))
	default:
		a.add("%s type%s %s", name, parameters, a.typeString(underlying))
		a.addMethods(name, typ)
	}
}

// addFields lists the exported fields that can be selected on typ, promoted ones too.
func (a *api) addFields(name string, typ types.Type) {
	candidates := fieldNames(typ, map[*types.Struct]bool{})
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		selected, _, _ := types.LookupFieldOrMethod(typ, true, nil, candidate)
		if field, ok := selected.(*types.Var); ok {
			a.add("%s.%s field %s", name, candidate, a.typeString(field.Type()))
		}
	}
}

// fieldNames returns the exported field names of typ and of all that it embeds, hidden ones included.
func fieldNames(typ types.Type, seen map[*types.Struct]bool) []string {
	if pointer, ok := typ.Underlying().(*types.Pointer); ok {
		typ = pointer.Elem()
	}
	structure, ok := typ.Underlying().(*types.Struct)
	if !ok || seen[structure] {
		return nil
	}
	seen[structure] = true
	var names []string
	for field := range structure.Fields() {
		if field.Exported() {
			names = append(names, field.Name())
		}
		if field.Embedded() {
			names = append(names, fieldNames(field.Type(), seen)...)
		}
	}
	return names
}

// addMethods lists the exported methods of typ and of a pointer to it, promoted ones too.
func (a *api) addMethods(name string, typ types.Type) {
	onValue := types.NewMethodSet(typ)
	for selection := range types.NewMethodSet(types.NewPointer(typ)).Methods() {
		method := selection.Obj().(*types.Func)
		if !method.Exported() {
			continue
		}
		kind := "method"
		if onValue.Lookup(nil, method.Name()) == nil {
			kind = "*method"
		}
		a.add("%s.%s %s%s", name, method.Name(), kind, a.signature(method.Signature()))
	}
}

// typeString is like types.TypeString, but resolves aliases and leaves out the names of parameters.
func (a *api) typeString(typ types.Type) string {
	switch typ := types.Unalias(typ).(type) {
	case *types.Named:
		return a.namedString(typ)
	case *types.Pointer:
		return "*" + a.typeString(typ.Elem())
	case *types.Slice:
		return "[]" + a.typeString(typ.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", typ.Len(), a.typeString(typ.Elem()))
	case *types.Map:
		return "map[" + a.typeString(typ.Key()) + "]" + a.typeString(typ.Elem())
	case *types.Chan:
		prefixes := map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}
		return prefixes[typ.Dir()] + a.typeString(typ.Elem())
	case *types.Signature:
		return "func" + a.signature(typ)
	case *types.Struct:
		var fields []string
		for field := range typ.Fields() {
			fields = append(fields, field.Name()+" "+a.typeString(field.Type()))
		}
		return "struct{" + strings.Join(fields, "; ") + "}"
	case *types.Interface:
		return a.interfaceString(typ)
	default:
		return types.TypeString(typ, (*types.Package).Name)
	}
}

func (a *api) namedString(typ *types.Named) string {
	declared := typ.Obj()
	name := a.preferred[declared]
	if name == "" {
		if declared.Pkg() != nil && !declared.Exported() {
			return "unexported"
		}
		name = qualifiedName(declared)
	}
	var arguments []string
	for argument := range typ.TypeArgs().Types() {
		arguments = append(arguments, a.typeString(argument))
	}
	if len(arguments) > 0 {
		name += "[" + strings.Join(arguments, ", ") + "]"
	}
	return name
}

func (a *api) interfaceString(typ *types.Interface) string {
	if typ.Empty() {
		return "any"
	}
	if !typ.IsMethodSet() {
		return types.TypeString(typ, (*types.Package).Name)
	}
	var methods []string
	for method := range typ.Methods() {
		if method.Exported() {
			methods = append(methods, method.Name()+a.signature(method.Signature()))
		} else {
			methods = append(methods, "unexported")
		}
	}
	slices.Sort(methods)
	return "interface{" + strings.Join(slices.Compact(methods), "; ") + "}"
}

func (a *api) signature(signature *types.Signature) string {
	parameters := a.tuple(signature.Params())
	if signature.Variadic() {
		last := len(parameters) - 1
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	text := a.typeParameters(signature.TypeParams()) + "(" + strings.Join(parameters, ", ") + ")"
	switch results := a.tuple(signature.Results()); len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	default:
		return text + " (" + strings.Join(results, ", ") + ")"
	}
}

func (a *api) tuple(tuple *types.Tuple) []string {
	var names []string
	for variable := range tuple.Variables() {
		names = append(names, a.typeString(variable.Type()))
	}
	return names
}

func (a *api) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var parameters []string
	for parameter := range list.TypeParams() {
		parameters = append(parameters, parameter.Obj().Name()+" "+a.typeString(parameter.Constraint()))
	}
	return "[" + strings.Join(parameters, ", ") + "]"
}
