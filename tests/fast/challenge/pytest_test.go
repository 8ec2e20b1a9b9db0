//go:build slow

package challenge_test

import (
	"testing"

	"github.com/journey/journey/internal/testkit"
)

func TestTheWeakTestsOfAPytestRunAreNamedAndNoSoundOne(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "pytest-3")
	p := notesProject(t)
	p.Write(testkit.Files{"test_notes.py": `import subprocess, pytest

@pytest.fixture
def notes(tmp_path):
    run = lambda *args: subprocess.check_output(["notes", *args], cwd=tmp_path, text=True)
    run("put", "first")
    return run

def test_weak(notes, tmp_path):
    assert notes("put", "a") == f"put in {tmp_path}\n"

def test_sound(notes):
    assert notes("get") == "first\n"
`})
	doc := challenge(p, 1, "--", "pytest-3", "-q", "test_notes.py")
	wantTests(t, doc, map[string]string{"test_notes.py: test_weak": "hollow#1:fooled", "test_notes.py: test_sound": "silent#1:caught"})
	if line := doc.Rows[0].Lies[0].Line; line != 9 {
		t.Errorf("the weak test is said to be at line %d", line)
	}
}
