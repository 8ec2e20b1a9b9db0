package terminal

import (
	"context"
	"errors"
	"fmt"

	"github.com/journey/journey/internal/base/picture"
)

// Pointer is a click, or a turn of the mouse's wheel.
type Pointer struct {
	Text     string // the text to point at, which must be on the screen once
	Row, Col int    // the place to point at if there is no Text, counted from 1
	Notches  int    // how far the wheel turns down, or up if negative; 0 for a click
}

// place returns where on a screen the pointer points.
func (p Pointer) place(on *picture.Picture) (row, col int, err error) {
	if p.Text == "" {
		if p.Row > len(on.Rows) || p.Col > on.Cols {
			return 0, 0, fmt.Errorf("row %d, column %d is outside the screen, which has %d rows of %d columns", p.Row, p.Col, len(on.Rows), on.Cols)
		}
		return p.Row, p.Col, nil
	}
	copies := on.Find(p.Text)
	switch len(copies) {
	case 0:
		return 0, 0, fmt.Errorf("%q is not on the screen", p.Text)
	case 1:
		middle := copies[0][(len(copies[0])-1)/2]
		return middle.Row, middle.Col, nil
	}
	first, second := copies[0][0], copies[1][0]
	return 0, 0, fmt.Errorf("%q is on the screen %d times, first at [%d, %d] and [%d, %d]: give more of the text, or its place",
		p.Text, len(copies), first.Row, first.Col, second.Row, second.Col)
}

// input returns the bytes that the pointer sends on a screen.
func (p Pointer) input(on *picture.Picture, output *stream) (string, error) {
	row, col, err := p.place(on)
	switch {
	case err != nil:
		return "", err
	case p.Notches != 0:
		return output.currentModes().Scroll(row, col, p.Notches)
	}
	return output.currentModes().Click(row, col)
}

// point waits until the pointer's text is on the screen once and the program takes the mouse, and then uses it.
func (t *Terminal) point(ctx context.Context, p Pointer, now *screen) error {
	for {
		input, problem := p.input(now.picture(), t.output)
		if problem == nil {
			t.matcher = newMatcher(now, newEcho("", false))
			t.matcher.echo.carry(t.unsent)
			return t.device.send(ctx, input)
		}
		if now.at.exited {
			return refusal{errors.New(t.exitedBefore("the mouse could be used") + ": " + problem.Error())}
		}
		if ctx.Err() != nil {
			return refusal{fmt.Errorf("the mouse cannot be used: %w", problem)}
		}
		var err error
		now, err = t.nextSettled(ctx, now)
		if err != nil {
			return err
		}
	}
}
