package checks_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/journey/journey/assertions"
	"github.com/journey/journey/internal/testkit"
)

// opposites returns the pairs of kinds of which one says that the other is untrue.
func opposites() [][2]string {
	pairs := [][2]string{{"stdout_json", "stdout_json_path_absent"}}
	for _, kind := range assertions.Types() {
		for _, other := range assertions.Types() {
			if other.Name != kind.Name && strings.Replace(other.Name, "_not_", "_", 1) == kind.Name {
				pairs = append(pairs, [2]string{kind.Name, other.Name})
			}
		}
	}
	return pairs
}

func kindNamed(name string) assertions.Kind {
	for _, kind := range assertions.Types() {
		if kind.Name == name {
			return kind.New()
		}
	}
	return nil
}

func TestACheckAndItsNegationNeverBothPass(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() string {
		return strconv.Quote(pick("word", "other", "", "w", "{empty}", "{word}", "word.0", "word.1", "word[0]", "n.n", "~", "~/word", "w*", ".", "word/a", "\n"))
	}
	value := func() string {
		return pick("stdout", "stderr", "returncode", "json", "json.n", "json.word", "json?.other", "json.other", "json.word[0]", "steps.cut.stdout",
			"steps.silent.stderr", "word", "empty", "list", "[]", "nil", "0", "1.0", `"1"`, `"word"`, `""`, `read("word")`, `glob("w*")`)
	}
	operators := [][2]string{{"==", "!="}, {"<", ">="}, {">", "<="}, {"in", "not in"}, {"contains", "not contains"}, {"matches", "not matches"}, {"startsWith", "not startsWith"}}
	kinds := opposites()

	var pairs [][2]string
	var texts []string
	for range testkit.Rounds(400, 10_000) {
		step := strconv.Quote(pick("sound", "sound", "sound", "cut", "silent", "running", "skipped"))

		operator, left, right := operators[random.IntN(len(operators))], value(), value()
		stated := fmt.Sprintf("%s %s %s", left, operator[0], right)
		negated := pick("!("+stated+")", fmt.Sprintf("%s %s %s", left, operator[1], right))
		expr := table{"kind": `"expr"`, "step": step}
		pairs = append(pairs, [2]string{expr.with("expr", "'"+stated+"'").String(), expr.with("expr", "'"+negated+"'").String()})

		names, shared := kinds[random.IntN(len(kinds))], table{}
		if !implements[assertions.Stepless](kindNamed(names[1])) {
			shared["step"] = step
		}
		for _, key := range keysOf(kindNamed(names[1])) {
			if key.Required {
				shared[key.Name] = text()
			}
		}
		pairs = append(pairs, [2]string{shared.with("kind", strconv.Quote(names[0])).String(), shared.with("kind", strconv.Quote(names[1])).String()})
	}
	for _, pair := range pairs {
		texts = append(texts, pair[:]...)
	}

	outcomes := try(t, texts)
	passes := func(table string) bool { return outcomes[table] == passed || outcomes[table] == warned }
	decided := 0
	for _, pair := range pairs {
		if passes(pair[0]) && passes(pair[1]) {
			t.Errorf("both pass: %s and %s", pair[0], pair[1])
		}
		if passes(pair[0]) != passes(pair[1]) {
			decided++
		}
	}
	if decided < len(pairs)/5 {
		t.Errorf("only %d of %d pairs have a side that passes, so this shows little", decided, len(pairs))
	}
}
