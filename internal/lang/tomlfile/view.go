package tomlfile

import "strconv"

// A shorthand is expanded by putting the values of a file together in another way. The functions
// here do that and keep each value's location, so that a message still names the line that has it.

// View is a document made of another one's values.
type View struct{ doc *Document }

// NewView returns a view whose top-level table is reported at the line of at. Call Root to fill it.
func NewView(at Location) View {
	doc := *at.doc
	doc.rootNode = at.node
	doc.rearranged = map[int32]map[string]int32{}
	return View{&doc}
}

// Table returns a table that stands in the place of at, and has exactly these members.
func (v View) Table(at Location, members map[string]Value) Value {
	raw := make(map[string]any, len(members))
	nodes := make(map[string]int32, len(members))
	for name, member := range members {
		raw[name], nodes[name] = member.Raw, member.At.node
	}
	v.doc.rearranged[at.node] = nodes
	return Value{Raw: raw, At: Location{doc: v.doc, node: at.node}}
}

// ListOf returns a list that stands in the place of the one that holds member, and has only that.
func (v View) ListOf(member Value) Value {
	list := v.doc.nodes[member.At.node].parent
	v.doc.rearranged[list] = map[string]int32{strconv.Itoa(0): member.At.node}
	return Value{Raw: []any{member.Raw}, At: Location{doc: v.doc, node: list}}
}

// Root sets the members of the top-level table, and returns it.
func (v View) Root(members map[string]Value) Value {
	root := v.Table(v.doc.Root(), members)
	v.doc.Table, _ = root.Raw.(map[string]any)
	return root
}

// Members returns the members of a table, and reports whether the value is one.
func (v Value) Members() (map[string]Value, bool) {
	table, ok := v.Raw.(map[string]any)
	members := make(map[string]Value, len(table))
	for name, raw := range table {
		members[name] = Value{raw, name, v.At.Key(name)}
	}
	return members, ok
}

// Items returns the members of a list, and reports whether the value is one.
func (v Value) Items() ([]Value, bool) {
	list, ok := listMembers(v.Raw)
	items := make([]Value, len(list))
	for i, raw := range list {
		items[i] = Value{raw, v.Key, v.At.Index(i)}
	}
	return items, ok
}

// Alias makes name lead to this table's key written. Nothing else may use the document meanwhile.
func (loc Location) Alias(name, written string) {
	target := loc.Key(written)
	if nodes, ok := loc.doc.rearranged[loc.node]; ok {
		nodes[name] = target.node
	} else {
		loc.doc.children[edge{loc.node, name}] = target.node
	}
}
