package expression

import (
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/warning"
)

// screenSearch is a text or a pattern that a check asks not to find on a terminal's screen.
type screenSearch struct {
	step     string // "" for the check's own
	sought   string // as source text
	isRegexp bool
}

// noteScreenSearch notes a search that must find nothing, if it is one of a screen.
func (in *Inspection) noteScreenSearch(n *ast.BinaryNode) {
	if read, _ := readOf(n.Left); read.Field == "screen" && (n.Operator == "contains" || n.Operator == "matches") {
		in.notOnScreen = append(in.notOnScreen, screenSearch{read.Step, n.Right.String(), n.Operator == "matches"})
	}
}

// warnOfWrappedText warns if a check that holds has missed a text only because the terminal wrapped it.
func (p *Program) warnOfWrappedText(env Env) {
	if !strings.Contains(p.source, "screen") {
		return
	}
	for _, search := range p.Inspection().notOnScreen {
		shown := search.picture(env)
		if shown == nil || !slices.ContainsFunc(shown.Rows, func(row picture.Row) bool { return row.Wrapped }) {
			continue
		}
		if search.finds(env, shown.Joined().String()) && !search.finds(env, shown.String()) {
			warning.Raise(env.Context(), warning.WrappedText, "the screen has %s, wrapped over two rows: check stdout, or use gone in a turn", search.sought)
		}
	}
}

// picture returns the screen that is searched, or nil if the name stands for something else.
func (s screenSearch) picture(env Env) *picture.Picture {
	shown, _ := env.hiddenMember(s.step, picture.Variable).(*picture.Picture)
	return shown
}

func (s screenSearch) finds(env Env, screen string) bool {
	program, err := Compile(s.sought)
	if err != nil {
		return false
	}
	value, _ := program.Value(env) // The check itself reports an error.
	sought, isText := value.(string)
	if isText && s.isRegexp {
		found, _ := regexp.MatchString(sought, screen)
		return found
	}
	return isText && strings.Contains(screen, sought)
}
