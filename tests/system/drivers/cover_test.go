//go:build slow

package drivers_test

import (
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// Each product has a branch for the argument a, one for b, and one for seed, which only the checkpoint runs.
var coveredProducts = []struct {
	language       string
	tools, drivers []string
	files          testkit.Files
	covered, total int
}{
	{"go", []string{"go"}, []string{"local", "sandbox", "docker", "ssh"}, testkit.Files{
		"journey.toml": "[cli]\nargv = ['{stage}/p']\nbuild = ['env', 'CGO_ENABLED=0', 'go', 'build', '-cover={cover}', '-o', '{stage}/p', '.']\n",
		"go.mod":       "module p\n\ngo 1.22\n",
		"main.go":      "package main\nimport \"os\"\nfunc main() {\nswitch os.Args[1] {\ncase \"a\": os.Exit(0)\ncase \"b\": os.Exit(0)\ncase \"seed\": os.Exit(0)\n}\n}\n",
	}, 3, 4},
	{"python", []string{"python3-coverage"}, []string{"local", "ssh"}, testkit.Files{
		"journey.toml": "[cli]\nargv = ['/usr/bin/python3', '{repo_root}/p.py']\n",
		"p.py":         "import sys\nif sys.argv[1] == 'a':\n    x = 1\nif sys.argv[1] == 'b':\n    x = 2\nif sys.argv[1] == 'seed':\n    x = 3\n",
	}, 6, 7},
	{"node", []string{"node"}, []string{"local", "ssh"}, testkit.Files{
		"journey.toml": "[cli]\nargv = ['node', '{repo_root}/p.js']\n",
		"p.js":         "const run = {\n  a: () => '😀😀😀😀',\n  b: () => 2,\n\n  seed: () => 3,\n};\nrun[process.argv[2]]();\n",
	}, 5, 6},
	{"llvm", []string{"clang", "llvm-profdata", "llvm-cov"}, []string{"local", "ssh"}, testkit.Files{
		"journey.toml": "[cli]\nargv = ['{stage}/p']\n" +
			"build = ['sh', '-c', 'clang $({cover} && echo -fprofile-instr-generate -fcoverage-mapping) -o \"$0\" p.c', '{stage}/p']\n",
		"p.c": "int main(int n, char **v) {\nif (*v[1] == 'a')\nreturn 0;\nif (*v[1] == 'b')\nreturn 0;\nreturn 0; }\n",
	}, 5, 6},
}

func TestCoverageIsGatheredFromEveryRowAndKeepsTheCheckpoints(t *testing.T) {
	t.Parallel()
	for _, product := range coveredProducts {
		for _, driver := range product.drivers {
			t.Run(product.language+" on "+driver, func(t *testing.T) {
				t.Parallel()
				testkit.Need(t, product.tools...)
				p := testkit.New(t, product.files)
				p.Write(testkit.Files{
					"e2e/checkpoints/c.toml": "steps = [{cmd = 'seed', expect_stderr = ''}]",
					"e2e/journeys/j.toml":    "seed = 'c'\nmatrix.arg = ['a', 'b']\nsteps = [{cmd = '{arg}', expect_stderr = ''}]",
				})
				w := on(t, driver, p)
				run := func(args ...string) (doc report.Document) {
					w.Run(append([]string{"run", "--json", "--driver", driver}, args...)...).Want(0).JSON(&doc)
					return doc
				}
				got := run("--cover", "out").Coverage
				if len(got) != 1 || got[0].Language != product.language || got[0].Covered != product.covered || got[0].Total != product.total {
					t.Errorf("want %d of %d, got %+v", product.covered, product.total, got)
				}
				if plain := run(); !plain.Rows[0].CheckpointCacheHit || !plain.Rows[1].CheckpointCacheHit || plain.Coverage != nil {
					t.Errorf("without --cover the checkpoint was built again, or there is coverage: %+v", plain.Coverage)
				}
				w.WantNothingLeft()
			})
		}
	}
}
