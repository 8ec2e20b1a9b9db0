package catalogue

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func FuzzAJourneyLoadsOrIsRefusedAtALine(f *testing.F) {
	f.Add(oneStep+"expect = 'json.a == 1'\nsave = {a = 'stdout'}\n[[assertions]]\nkind = 'golden'\nfile = '{a}'\n", false)
	f.Add("matrix = {n = [1, 2]}\npreconditions = {min_n = 1}\nsteps = [{type = 'shell', run = 'echo \"{n}\"', hint = 'x', timeout = '1s'}]", false)
	f.Add("name = 'a'\n[[steps]]\ntype = 'cli'\nid = 'a'\nargv = ['{project}']\n[[assertions]]\nkind = 'returncode'\nstep = 'a'\nequals = 0\n", true)
	dirs := map[bool]string{
		false: write(f, tree{"e2e/journeys/a.toml": ""}),
		true:  write(f, tree{"e2e/journeys/a.toml": "", "journey.toml": "dialect = 'otbox'\n" + withProduct}),
	}
	f.Fuzz(func(t *testing.T, text string, otbox bool) {
		if err := os.WriteFile(filepath.Join(dirs[otbox], "e2e/journeys/a.toml"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Load(Options{Dir: dirs[otbox]})
		if err == nil {
			return
		}
		invalid, ok := errors.AsType[*InvalidError](err)
		if !ok {
			t.Fatalf("the error has no position: %v", err)
		}
		for _, problem := range invalid.Problems {
			if problem.File == "" || problem.Line < 1 {
				t.Errorf("no position: %+v", problem)
			}
		}
	})
}
