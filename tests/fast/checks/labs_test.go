package checks_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
)

const onLab = `on = "srv"`

func lab(action string) string { return step("lab", `lab = "srv"`, `action = "`+action+`"`) }

func TestACheckOfFilesLooksWhereItsStepRan(t *testing.T) {
	t.Parallel()
	wrote := func(text string) string {
		return "files = { f = \"one\\n\" }\n" + lab("up") + run("echo "+text+" >f", `id = "w"`, onLab)
	}
	golden := assert("golden", `file = "one"`, `path = "f"`, `step = "w"`)
	flow := func(name string) string {
		return lab("up") + step("flow", `name = "`+name+`"`)
	}
	changed := func(keys ...string) string { return assert("files_changed", keys...) }
	checkExamplesWith(t, testkit.Files{
		"e2e/flows/in-lab.toml":  run("touch f", onLab),
		"e2e/flows/undone.toml":  run("touch f", onLab) + run("rm f", onLab),
		"e2e/flows/gone.toml":    run("touch f", onLab) + lab("down"),
		"e2e/flows/in-both.toml": run("touch f", onLab) + run("touch g"),
	}, []example{
		{"golden-of-the-row", "misplaced-assertion", wrote("two") + golden},
		{"golden-of-the-lab", "pass", wrote("one") + golden + onLab},
		{"wrong-in-the-lab", "fail: golden", wrote("two") + golden + onLab},
		{"read-in-the-row", "misplaced-assertion", wrote("two") + assert("expr", `step = "w"`, `expr = 'read("f") == "one\n"'`)},
		{"read-against-a-result", "pass", wrote("two") + assert("expr", `step = "w"`, `expr = 'stdout != read("f")'`)},

		{"unlisted", "fail: created f", flow("in-lab") + changed()},
		{"listed", "pass", flow("in-lab") + changed(`created = "f"`)},
		{"undone", "pass", flow("undone") + changed()},
		{"taken-down", "fail: created f", flow("gone") + changed()},
		{"unlisted-beside-the-row", "misplaced-assertion", flow("in-both") + changed(`created = "g"`)},
		{"ignored-beside-the-row", "pass", flow("in-both") + changed(`created = "g"`, `ignore = "f"`)},
	})
}

func TestRanLooksWhereTheStepsRan(t *testing.T) {
	testkit.LinuxOnly(t, "tracing")
	t.Parallel()
	cat, other := run("cat /dev/null", onLab), run("true", onLab)
	never := assert("ran", `program = "cat"`, "times = 0")
	anew := lab("down") + lab("up") + other
	checkExamples(t, []example{
		{"in-the-lab", "fail: cat ran once", lab("up") + cat + never + onLab},
		{"before-down", "could-not-look", lab("up") + cat + anew + never + onLab},
		{"not-before-down", "pass", lab("up") + other + anew + never + onLab},
		{"another-call", "pass", lab("up") + cat + anew + never + onLab + "\nwhere = '\"-n\" in argv'"},
		{"before-the-stub", "late-stub", lab("up") + cat + lab("down") + lab("up") + step("stub", `program = "cat"`, onLab) + other + never + onLab},
		{"idle-row", "misplaced-assertion", lab("up") + cat + never},
		{"busy-row", "pass", lab("up") + cat + run("true") + never},
		{"serving-row", "pass", "setup = [{ type = 'service', run = 'echo up; exec sleep 600', ready_log = 'up' }]\n" + lab("up") + cat + never},
	})
}
