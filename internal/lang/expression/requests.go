package expression

import (
	"errors"
	"fmt"
	"maps"
	"net/textproto"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/values"
)

// Mocks returns the constant ids in requests("ID"), and reports whether the expression also computes one.
func (p *Program) Mocks() (ids []string, computed bool) { return slices.Clone(p.mocks), p.anyMock }

// requests rewrites a call of requests, and collects its id.
func (r *rewriter) requests(args []ast.Node) ast.Node {
	if len(args) != 1 {
		return r.fail(`requests takes 1, not %d arguments: write requests("ID")`, len(args))
	}
	id, constant := args[0].(*ast.StringNode)
	if !constant {
		r.program.anyMock = true
	} else if !slices.Contains(r.program.mocks, id.Value) {
		r.program.mocks = append(r.program.mocks, id.Value)
	}
	return hook("$requests", r.node(args[0]))
}

// requests returns the requests that a mock has had so far. A mock that has not started is an error, and not an
// empty list.
func (e *evaluation) requests(arg any) (any, error) {
	id, isText := arg.(string)
	if !isText {
		return nil, fmt.Errorf("requests() takes text as its id, not %s", values.Kind(normalOrSelf(arg)))
	}
	if e.env.Requests == nil {
		return nil, errors.New("requests() reads a box, and there is none here")
	}
	records, err := e.env.Requests(id)
	if err != nil {
		return nil, fmt.Errorf("requests(): %w", err)
	}
	list := make([]any, len(records))
	for i, record := range records {
		list[i] = Request(record)
	}
	return list, nil
}

// unreadableKey is the member of a recorded request that says why its body is not known.
const unreadableKey = "unreadable"

// unreadable stands for a member that could not be looked at, and says why. Reading it is an error even in a
// filter, where a missing member would only be no match.
type unreadable string

// MarkUnreadable notes in a recorded request that its body is not known, and why.
func MarkUnreadable(record map[string]any, reason string) { record[unreadableKey] = reason }

// Request returns a recorded request as a value for expressions.
func Request(record map[string]any) map[string]any {
	reason, marked := record[unreadableKey].(string)
	if !marked {
		return record
	}
	record = maps.Clone(record)
	delete(record, unreadableKey)
	record["body"], record["json"] = unreadable(reason), unreadable(reason)
	return record
}

// mayBeHeaders reports whether the source text of a value ends as HTTP headers do, as in requests("api")[0].headers.
func mayBeHeaders(source string) bool {
	return strings.HasSuffix(source, ".headers") || strings.HasSuffix(source, "header_values")
}

// hasHeader reports whether value is a table of HTTP headers with this one, in any case. Such a table has each
// name both in lower case and in its canonical form, which tells it from JSON that happens to be called headers.
func hasHeader(value any, name string) bool {
	table, _ := value.(map[string]any)
	return table[strings.ToLower(name)] != nil && table[textproto.CanonicalMIMEHeaderKey(name)] != nil
}

// warnOfRequestJSON warns of a repeated key, if from[key] is the JSON of a recorded request.
func (e *evaluation) warnOfRequestJSON(from, key any) {
	request, _ := from.(map[string]any)
	body, hasBody := request["body"].(string)
	if key == "json" && hasBody && request["header_values"] != nil && e.env.Ctx != nil {
		_, _ = result.ReadJSON(e.env.Ctx, body) // The request has the value already.
	}
}
