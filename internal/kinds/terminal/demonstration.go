package terminal

import (
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/kinds/emulator"
)

const (
	// turnGap is the pause after which a person's next key starts a turn: they were looking at the screen.
	turnGap = 700 * time.Millisecond
	// maxRedraws is how often a row may change after the input, and still count as steady.
	maxRedraws = 3
)

// Demonstration follows what a person does with a program, and divides it into turns. It is not safe for
// concurrent use.
type Demonstration struct {
	Size     Size // at the start
	emulator *emulator.Emulator
	turns    []*ShownTurn
	partial  string // input that has not ended
	lastAt   time.Time
	updates  int // pieces of output so far
}

// ShownTurn is a turn that a person played. Only its input is set in Turn.
type ShownTurn struct {
	Turn
	Before, After *picture.Picture

	before, after *screen
	earlier       string // typed before the turn, and not sent
	rows          map[int]shownRow
}

// shownRow is how a row of the screen has changed since a turn's last key.
type shownRow struct {
	text    string
	changes int
	since   int // the piece of output that made it so
}

// NewDemonstration starts with a blank screen, and a turn that has no input.
func NewDemonstration(size Size) *Demonstration {
	d := &Demonstration{Size: size, emulator: emulator.New(size.Cols, size.Rows, size.Rows, io.Discard)}
	d.begin(Turn{})
	return d
}

func (d *Demonstration) current() *ShownTurn { return d.turns[len(d.turns)-1] }

func (d *Demonstration) screen() *screen {
	c := d.emulator.Contents()
	return &screen{lines: withoutBlankEnd(c.Lines[c.ViewStart:]), normal: withoutBlankEnd(c.Normal), picture: func() *picture.Picture { return c.Picture }}
}

// finish records the screen at the end of the current turn.
func (d *Demonstration) finish() {
	last := d.current()
	last.after = d.screen()
	last.After = last.after.picture()
}

func (d *Demonstration) begin(input Turn) {
	next := &ShownTurn{Turn: input, before: d.screen(), rows: map[int]shownRow{}}
	next.Before = next.before.picture()
	if len(d.turns) > 0 {
		d.finish()
		if last := d.current(); last.Prompt == nil && !slices.Contains(last.Keys, "Enter") {
			next.earlier = last.earlier + last.Text + last.Paste
		}
	}
	d.turns = append(d.turns, next)
}

// Output takes what the program wrote.
func (d *Demonstration) Output(data string) {
	d.emulator.Feed(data)
	d.updates++
	rows := d.current().rows
	for y, row := range d.emulator.Picture().Rows {
		if text := row.Text.String(); text != rows[y].text {
			rows[y] = shownRow{text: text, changes: rows[y].changes + 1, since: d.updates}
		}
	}
}

// Resize takes a change of the window's size.
func (d *Demonstration) Resize(size Size) {
	if last := d.current(); last.Resize != nil { // A window that is dragged has many sizes.
		last.Resize = &size
	} else {
		d.begin(Turn{Resize: &size})
	}
	d.emulator.Resize(size.Cols, size.Rows)
}

// Input takes what the person's terminal sent at some time.
func (d *Demonstration) Input(data string, at time.Time) {
	var strokes []emulator.Stroke
	strokes, d.partial = emulator.Decode(d.partial + data)
	for _, stroke := range strokes {
		d.add(stroke, at.Sub(d.lastAt) < turnGap)
		d.lastAt = at
		clear(d.current().rows)
	}
}

// add adds a stroke to the current turn, or starts a turn with it. soon is true if it came soon after the last.
func (d *Demonstration) add(stroke emulator.Stroke, soon bool) {
	last := d.current()
	switch {
	case stroke.Key == "Enter" && last.Text != "":
		last.Prompt, last.Text = new(last.Text), ""
	case stroke.Text != "" && last.Text != "" && (soon || last.onlyEchoed(d.screen())):
		last.Text += stroke.Text
	case stroke.Key != "" && len(last.Keys) > 0 && soon && !slices.Contains(last.Keys, "Enter"):
		last.Keys = append(last.Keys, stroke.Key)
	case stroke.Key != "":
		d.begin(Turn{Keys: []string{stroke.Key}})
	case stroke.Row == 0:
		d.begin(Turn{Text: stroke.Text, Paste: stroke.Paste})
	case last.Pointer != nil && soon && last.Pointer.Notches*stroke.Notches > 0:
		last.Pointer.Notches += stroke.Notches
	default:
		d.begin(Turn{Pointer: &Pointer{Row: stroke.Row, Col: stroke.Col, Notches: stroke.Notches}})
	}
}

// onlyEchoed reports whether the turn's text has done no more than appear, so that a pause in it means nothing.
func (t *ShownTurn) onlyEchoed(now *screen) bool {
	added := diffScreens(t.before.all(), now, false).added
	return len(added) == 0 || len(added) == 1 && strings.Contains(added[0].text, strings.TrimSpace(t.Text))
}

// Turns ends the demonstration, and returns its turns.
func (d *Demonstration) Turns() []*ShownTurn {
	d.finish()
	return d.turns
}

// Steady returns the rows that stood still at the end of the turn, those that were drawn last first.
func (t *ShownTurn) Steady() (texts []string) {
	var order []int
	for y := range t.After.Rows {
		order = append(order, y)
	}
	restless := func(y int) bool { return t.rows[y].changes > maxRedraws }
	// If output scrolled, every row has changed often.
	if steady := slices.DeleteFunc(slices.Clone(order), restless); slices.ContainsFunc(steady, func(y int) bool { return t.rows[y].text != "" }) {
		order = steady
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(t.rows[b].since-t.rows[a].since, b-a) })
	for _, y := range order {
		texts = append(texts, t.After.Rows[y].Text.String())
	}
	return texts
}

// Typed returns the text that the turn types or pastes.
func (t *ShownTurn) Typed() string {
	if t.Prompt != nil {
		return *t.Prompt
	}
	return t.Text + t.Paste
}

// Appeared reports whether a turn that waits for text would match it: it is new, and no echo.
func (t *ShownTurn) Appeared(text string) bool {
	e := newEcho(t.Typed(), false)
	e.carry(t.earlier)
	return newMatcher(t.before, e).consumeOnScreen(regexp.MustCompile(regexp.QuoteMeta(text)), t.after, true)
}
