package services_test

import (
	"testing"

	"github.com/journey/journey/internal/base/platform"
)

// readsSpiedPipe is a row that passes where a spy records piped input. Elsewhere it must neither pass nor blame the product.
func readsSpiedPipe(name, toml string) row {
	if platform.Current().PeeksPipes {
		return passes(name, toml)
	}
	return errs(name, toml, "could not record a call's stdin", "macOS")
}

func TestStubs(t *testing.T) {
	check(t,
		passes("fake", `steps = [
			{ type = "stub", program = "deploy", stdout = "to {nonce}\n", stderr = "warning", returncode = 3 },
			{ type = "shell", argv = ["deploy", "--env", "a b"], cwd = "{tmp}", stdin = "plan", expect_returncode = 3,
			  expect = 'stdout == "to " + nonce + "\n" && stderr == "warning"' },
			{ type = "stub", program = "deploy" },
			{ type = "shell", run = "deploy" }]
		assertions = [
			{ kind = "ran", program = "deploy", times = 2 },
			{ kind = "ran", program = "deploy", times = 1, where = 'argv == ["--env", "a b"] && cwd == tmp && stdin == "plan" && returncode == 3' }]`),
		readsSpiedPipe("spy", `steps = [
			{ type = "stub", program = "sort", passthrough = true },
			{ type = "shell", run = "for n in 1 2 3 4 5 6 7 8; do printf 'b\\n%s\\n' $n | sort -o $n.txt & done; wait; cat 8.txt", expect = 'stdout == "8\nb\n"' }]
		leaks = "fail"
		assertions = [
			{ kind = "ran", program = "sort", times = 8, where = 'stdin == "b\n" + argv[1][:1] + "\n" && returncode == 0 && !(path startsWith box_root)' }]`),
		readsSpiedPipe("spy-got-no-secret", `steps = [{ type = "stub", program = "sort", passthrough = true }, { type = "shell", run = "echo a | sort" }]
		assertions = [{ kind = "ran", program = "sort", times = 0, where = 'stdin contains "secret"' }]`),
		passes("spy-on-a-file-or-no-input", `files = { f = "a" }
		steps = [{ type = "stub", program = "sort", passthrough = true }, { type = "shell", run = "sort <f; sort" }]
		assertions = [
			{ kind = "ran", program = "sort", times = 1, where = 'stdin == "a"' },
			{ kind = "ran", program = "sort", times = 1, where = 'stdin == ""' }]`),
		passes("needs-no-shell", `env = { PATH = "/nowhere" }
		steps = [{ type = "stub", program = "sh", stdout = "faked" }, { type = "shell", argv = ["sh"], expect = 'stdout == "faked"' }]`),
		readsSpiedPipe("spied-service", `leaks = "fail"
		steps = [
			{ type = "stub", program = "cat", passthrough = true },
			{ id = "s", type = "service", kind = "shell", argv = ["cat"] },
			{ type = "socket", address = "service:s", send = "one", await = 'line == "one"' },
			{ type = "socket", address = "service:s", send = "two", await = 'line == "two"' },
			{ type = "service", service = "s", action = "stop", expect_returncode = 143 }]
		assertions = [{ kind = "ran", program = "cat", where = 'stdin == "one\ntwo\n" && returncode == 143' }]`),
		passes("another-row-has-none", `steps = [{ type = "shell", run = "! command -v deploy" }]`),
		fails("never-ran", `steps = [{ type = "stub", program = "deploy" }, { type = "shell", run = "true" }]
		assertions = [{ kind = "ran", program = "deploy" }]`, "deploy ran 0 times"),
		fails("ran-otherwise", `steps = [{ type = "stub", program = "deploy" }, { type = "shell", run = "deploy --prod" }]
		assertions = [{ kind = "ran", program = "deploy", where = '"--dry-run" in argv' }]`, "0 times", "--prod"),
		fails("stub-was-skipped", `steps = [{ type = "stub", program = "deploy", if = "false" }, { type = "shell", run = "true" }]
		assertions = [{ kind = "ran", program = "deploy", times = 0 }]`, "deploy"),
	)
}
