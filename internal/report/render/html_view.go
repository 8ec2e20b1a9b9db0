package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"image/png"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// maxScreenshotBytes limits the total size of the screenshots in one page.
const maxScreenshotBytes = 64 << 20

// The views are the data that the page's script shows. html/elements.js has the same types.
type (
	runView struct {
		Verdict string `json:"verdict"`
		Counts  string `json:"counts"`
		Time    string `json:"time"`
		About   fields `json:"about,omitempty"`
		Notes   fields `json:"notes,omitempty"`
	}
	rowView struct {
		Name        string    `json:"name"`
		Journey     string    `json:"journey"`
		Variant     string    `json:"variant,omitempty"`
		Checkpoint  string    `json:"checkpoint"`
		Verdict     string    `json:"verdict"`
		FailsRun    bool      `json:"failsRun,omitempty"`
		Tags        []string  `json:"tags,omitempty"`
		Headline    string    `json:"headline,omitempty"`
		Description string    `json:"description,omitempty"`
		File        string    `json:"file,omitempty"`
		Folder      string    `json:"folder,omitempty"`
		Seconds     float64   `json:"seconds"`
		Tries       []tryView `json:"tries"`
	}
	tryView struct {
		Verdict     string          `json:"verdict"`
		Time        string          `json:"time,omitempty"`
		Failures    []checkView     `json:"failures,omitempty"`
		Fields      fields          `json:"fields,omitempty"`
		Steps       []checkView     `json:"steps,omitempty"`
		Assertions  []checkView     `json:"assertions,omitempty"`
		Screenshots []screenshot    `json:"screenshots,omitempty"`
		Recordings  []recordingView `json:"recordings,omitempty"`
	}
	checkView struct {
		Title   string          `json:"title"`
		State   string          `json:"state"`
		Pos     string          `json:"pos,omitempty"`
		Time    string          `json:"time,omitempty"`
		Command string          `json:"command,omitempty"`
		Fields  fields          `json:"fields,omitempty"`
		Screens []result.Screen `json:"screens,omitempty"`
		Steps   []checkView     `json:"steps,omitempty"`
	}
	screenshot struct {
		Name    string `json:"name"`
		PNG     []byte `json:"png,omitempty"`
		Missing string `json:"missing,omitempty"` // why PNG is empty
	}
)

// MarshalJSON encodes the field as [label, text, kind], which is how the page's script reads it.
func (f field) MarshalJSON() ([]byte, error) {
	kindNames := [...]string{textField: "prose", outputField: "output", diffField: "diff", listField: "output", operandField: "prose"}
	return json.Marshal([]string{escape.Text(f.label), escape.Text(f.text), kindNames[f.kind]})
}

func viewRun(doc *report.Document) runView {
	view := runView{Verdict: runLabel(doc), Counts: countsText(doc), Time: formatSeconds(doc.DurationS), About: provenance(doc)}
	if !doc.Started.IsZero() {
		view.About.add("started", doc.Started.UTC().Format(time.DateTime)+" UTC")
	}
	view.Notes.add("note", report.VerdictNote(doc))
	for _, text := range doc.Notices {
		view.Notes.add("notice", text)
	}
	for _, w := range doc.Warnings {
		view.Notes.add("warning", w.String())
	}
	view.Notes.add("updated", strings.Join(doc.Updated, "\n"))
	return view
}

// viewBuilder makes the views of rows, and counts how many more bytes of screenshots fit in the page.
type viewBuilder struct {
	bytesLeft      int64
	recordingBytes int // about how much of the page the recordings take
}

func (v *viewBuilder) row(doc *report.Document, row *report.Row) rowView {
	view := rowView{
		Name: escape.Line(report.RowName(row)), Journey: escape.Line(row.Journey), Checkpoint: escape.Line(row.BaseCheckpoint),
		Verdict: rowLabel(row), FailsRun: report.CountsAgainstRun(doc, row), Description: escape.Text(row.Description), File: escape.Line(row.File),
		Tags: nonEmpty(notableOutcome(row), agreementLabel(row), row.CaptureMetadata.Source),
	}
	var values []string
	for _, axis := range slices.Sorted(maps.Keys(row.Params)) {
		values = append(values, axis+"="+valueText(row.Params[axis]))
	}
	view.Variant = escape.Line(strings.Join(values, ", "))
	if row.Declared != "" {
		view.Tags = append(view.Tags, "declared "+row.Declared)
	}
	if row.Lied {
		view.Tags = append(view.Tags, "lied to")
	}
	if needsParagraph(row) || row.Reason != "" {
		view.Headline = rowHeadline(row)
	}
	for _, try := range append(earlierTries(row), row) {
		view.Tries = append(view.Tries, v.try(try))
		view.Seconds += try.DurationS
	}
	view.Folder = escape.Line(folderOf(row.File))
	return view
}

func (v *viewBuilder) try(row *report.Row) tryView {
	view := tryView{Verdict: rowLabel(row), Steps: viewSteps(row.Steps), Recordings: v.recordings(row)}
	if row.Verdict != report.Skip && row.Verdict != "" {
		view.Time = formatSeconds(row.DurationS)
	}
	var failures []failure
	if report.IsRed(row) {
		failures = rowFailures(row)
	}
	for _, f := range failures {
		view.Failures = append(view.Failures, checkView{
			Title: escape.Line(f.title), State: "failed", Pos: escape.Line(f.pos.String()),
			Command: escape.Text(f.command), Fields: f.fields.withoutScreen(), Screens: viewScreens(f.step),
		})
	}
	view.Fields.add("changed", row.Changed)
	view.Fields = slices.Concat(view.Fields, otherDetails(row, failures), traceFields(row.Trace), nextSteps(row))
	for _, assertion := range row.Assertions {
		view.Assertions = append(view.Assertions, viewCheck(&assertion.Check, assertionTitle(assertion)))
	}
	for _, name := range screenshotFiles(row) {
		shot := screenshot{Name: escape.Line(name)}
		var err error
		if shot.PNG, err = v.readScreenshot(row.Dir, name); err != nil {
			shot.Missing = escape.Line(err.Error())
		}
		view.Screenshots = append(view.Screenshots, shot)
	}
	return view
}

func viewCheck(c *report.Check, title string) checkView {
	view := checkView{Title: escape.Line(title), State: checkState(c), Pos: escape.Line(position(c))}
	if c.OK {
		view.Fields.add("note", c.Message)
	} else {
		view.Fields.addMismatch(c)
		view.Fields.add("hint", c.Hint)
	}
	return view
}

func viewSteps(steps []*report.Step) []checkView {
	var views []checkView
	for _, step := range steps {
		view := viewCheck(&step.Check, stepTitle(step))
		view.Steps = viewSteps(step.Steps)
		if view.Steps == nil { // a flow step only repeats the result of its last step
			view.Command = escape.Text(stepCommand(step))
			view.Screens = viewScreens(step)
			view.Fields.addResult(step, &report.Check{})
			view.Fields = view.Fields.withoutScreen()
		}
		view.Fields.addEffects(step)
		if step.Result != nil {
			view.Time = formatSeconds(step.Result.DurationS)
		}
		views = append(views, view)
	}
	return views
}

// withoutScreen returns the fields except a failed turn's screen, which the page shows among the turns.
func (f fields) withoutScreen() fields {
	return slices.DeleteFunc(slices.Clone(f), func(shown field) bool { return shown.kind == screenField })
}

func viewScreens(step *report.Step) (screens []result.Screen) {
	if step == nil || step.Result == nil || step.Sensitive {
		return nil
	}
	for _, screen := range step.Result.Screens {
		screens = append(screens, result.NewScreen(escape.Line(screen.Input), escapeStyled(screen.Content()), screen.OK))
	}
	return screens
}

// readScreenshot reads a PNG file in dir. It refuses any other file, because a document may come from anywhere.
func (v *viewBuilder) readScreenshot(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, errors.New("it is not in the run's folder")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, v.bytesLeft+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > v.bytesLeft {
		return nil, errors.New("the page holds 64 MiB of screenshots already")
	}
	if _, err := png.DecodeConfig(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	v.bytesLeft -= int64(len(data))
	return data, nil
}

// folderOf returns the folder of a journey's file, from the journeys folder if it is in one.
func folderOf(file string) string {
	dir, _ := path.Split(file)
	if _, below, found := strings.Cut("/"+dir, "/journeys/"); found {
		return below
	}
	return dir
}
