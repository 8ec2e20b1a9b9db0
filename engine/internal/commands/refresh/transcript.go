package refresh

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/engine/internal/row"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/terminal"
)

// writePaneLog writes the masked transcript beside the box's evidence, if any turn ran.
func (r *recorder) writePaneLog() error {
	text, err := transcript(r.exec.Steps())
	if !r.exec.RanSteps() {
		return err
	}
	masked := terminal.NewConcealer(r.session.Project.Secrets.Values()).Text(text)
	path := filepath.Join(r.folder.Dir, r.exec.EvidencePath("pane.log"))
	err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(masked), 0o644))
	if err == nil {
		r.result.PaneLog = path
	}
	return err
}

// transcript returns the last screen, with its scrollback, of each terminal that the steps opened.
func transcript(steps []*row.StepRun) (string, error) {
	var lastResults []*result.Result
	for _, step := range steps {
		if step.Result == nil || len(step.Result.Screens) == 0 || step.Sensitive() {
			continue
		}
		// Steps in the same terminal name the same evidence files.
		if n := len(lastResults); n > 0 && slices.Equal(lastResults[n-1].Evidence, step.Result.Evidence) {
			lastResults[n-1] = step.Result
		} else {
			lastResults = append(lastResults, step.Result)
		}
	}
	var text strings.Builder
	var err error
	for _, last := range lastResults {
		screen := last.Stdout
		screen.Cut = false // truncated output is still worth reading
		err = errors.Join(err, screen.Copy(&text))
	}
	return text.String(), err
}
