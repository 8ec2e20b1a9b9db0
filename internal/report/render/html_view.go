package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"image/png"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

// mostScreenshotBytes bounds all the pictures of one page together.
const mostScreenshotBytes = 64 << 20

// The views are what the page's script shows; html/elements.js has the same types.
type (
	runView struct {
		Verdict string `json:"verdict"`
		Counts  string `json:"counts"`
		Time    string `json:"time"`
		About   facts  `json:"about,omitempty"`
		Notes   facts  `json:"notes,omitempty"`
	}
	rowView struct {
		Name        string    `json:"name"`
		Journey     string    `json:"journey"`
		Variant     string    `json:"variant,omitempty"`
		Checkpoint  string    `json:"checkpoint"`
		Verdict     string    `json:"verdict"`
		Blamed      bool      `json:"blamed,omitempty"`
		Tags        []string  `json:"tags,omitempty"`
		Headline    string    `json:"headline,omitempty"`
		Description string    `json:"description,omitempty"`
		File        string    `json:"file,omitempty"`
		Tries       []tryView `json:"tries"`
	}
	tryView struct {
		Verdict     string       `json:"verdict"`
		Time        string       `json:"time,omitempty"`
		Findings    []checkView  `json:"findings,omitempty"`
		Facts       facts        `json:"facts,omitempty"`
		Steps       []checkView  `json:"steps,omitempty"`
		Assertions  []checkView  `json:"assertions,omitempty"`
		Screenshots []screenshot `json:"screenshots,omitempty"`
	}
	checkView struct {
		Title   string          `json:"title"`
		State   string          `json:"state"`
		Pos     string          `json:"pos,omitempty"`
		Time    string          `json:"time,omitempty"`
		Command string          `json:"command,omitempty"`
		Facts   facts           `json:"facts,omitempty"`
		Screens []result.Screen `json:"screens,omitempty"`
		Steps   []checkView     `json:"steps,omitempty"`
	}
	screenshot struct {
		Name    string `json:"name"`
		PNG     []byte `json:"png,omitempty"`
		Missing string `json:"missing,omitempty"` // why there is no picture
	}
)

// MarshalJSON gives the fact as the page's script reads it.
func (f fact) MarshalJSON() ([]byte, error) {
	return json.Marshal([]string{escape.Text(f.label), escape.Text(f.text), [...]string{prose: "prose", output: "output", diff: "diff"}[f.form]})
}

func viewRun(doc *report.Document) runView {
	view := runView{Verdict: runLabel(doc), Counts: countsText(doc), Time: seconds(doc.DurationS), About: provenance(doc)}
	if !doc.Started.IsZero() {
		view.About.add("started", doc.Started.UTC().Format(time.DateTime)+" UTC", prose)
	}
	view.Notes.add("note", report.VerdictNote(doc), prose)
	for _, text := range doc.Notices {
		view.Notes.add("notice", text, prose)
	}
	view.Notes.add("updated", strings.Join(doc.Updated, "\n"), prose)
	return view
}

// viewer makes the views of rows, while there is room for their pictures.
type viewer struct{ room int64 }

func (v *viewer) row(doc *report.Document, row *report.Row) rowView {
	view := rowView{
		Name: escape.Line(report.RowName(row)), Journey: escape.Line(row.Journey), Checkpoint: escape.Line(row.BaseCheckpoint),
		Verdict: rowLabel(row), Blamed: report.CountsAgainstRun(doc, row), Description: escape.Text(row.Description), File: escape.Line(row.File),
		Tags: nonEmpty(notableOutcome(row), agreementLabel(row), row.CaptureMetadata.Source),
	}
	var values []string
	for _, axis := range names([]*report.Row{row}, func(r *report.Row) map[string]any { return r.Params }) {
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
	if row.FirstTry != nil {
		view.Tries = append(view.Tries, v.try(row.FirstTry))
	}
	view.Tries = append(view.Tries, v.try(row))
	return view
}

func (v *viewer) try(row *report.Row) tryView {
	view := tryView{Verdict: rowLabel(row), Steps: viewSteps(row.Steps)}
	if row.Verdict != report.Skip && row.Verdict != "" {
		view.Time = seconds(row.DurationS)
	}
	var found []finding
	if report.IsRed(row) {
		found = findings(row)
	}
	for _, f := range found {
		view.Findings = append(view.Findings, checkView{
			Title: escape.Line(f.title), State: "failed", Pos: escape.Line(f.pos.String()),
			Command: escape.Text(f.command), Facts: f.facts, Screens: viewScreens(f.step),
		})
	}
	view.Facts.add("changed", row.Changed, prose)
	view.Facts = slices.Concat(view.Facts, aside(row, found), leads(row))
	for _, assertion := range row.Assertions {
		view.Assertions = append(view.Assertions, viewCheck(&assertion.Check, assertionTitle(assertion)))
	}
	for _, name := range screenshotFiles(row) {
		shot := screenshot{Name: escape.Line(name)}
		var err error
		if shot.PNG, err = v.picture(row.Dir, name); err != nil {
			shot.Missing = escape.Line(err.Error())
		}
		view.Screenshots = append(view.Screenshots, shot)
	}
	return view
}

func viewCheck(c *report.Check, title string) checkView {
	view := checkView{Title: escape.Line(title), State: checkState(c), Pos: escape.Line(c.Pos.String())}
	if c.OK {
		view.Facts.add("note", c.Message, prose)
	} else {
		view.Facts.mismatch(c)
		view.Facts.add("hint", c.Hint, prose)
	}
	return view
}

func viewSteps(steps []*report.Step) []checkView {
	var views []checkView
	for _, step := range steps {
		view := viewCheck(&step.Check, stepTitle(step))
		if view.Steps = viewSteps(step.Steps); view.Steps == nil { // a flow's result is its last step's
			view.Command, view.Screens = escape.Text(stepCommand(step)), viewScreens(step)
			view.Facts.result(step, &report.Check{})
		}
		view.Facts.effects(step)
		if step.Result != nil {
			view.Time = seconds(step.Result.DurationS)
		}
		views = append(views, view)
	}
	return views
}

func viewScreens(step *report.Step) (screens []result.Screen) {
	if step == nil || step.Result == nil || step.Sensitive {
		return nil
	}
	for _, screen := range step.Result.Screens {
		screens = append(screens, result.Screen{Input: escape.Line(screen.Input), Text: escape.Text(screen.Text), OK: screen.OK})
	}
	return screens
}

// picture reads a PNG of the run's folder, and nothing else: a document may come from anywhere.
func (v *viewer) picture(dir, name string) ([]byte, error) {
	file, err := os.OpenInRoot(dir, name)
	if err != nil {
		return nil, errors.New("it is not in the run's folder")
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, v.room+1))
	if err != nil {
		return nil, err
	}
	if int64(len(data)) > v.room {
		return nil, errors.New("the page holds 64 MiB of screenshots already")
	}
	if _, err := png.DecodeConfig(bytes.NewReader(data)); err != nil {
		return nil, err
	}
	v.room -= int64(len(data))
	return data, nil
}
