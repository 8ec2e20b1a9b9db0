package emulator

import (
	"errors"
	"fmt"
	"strings"
)

// The mouse's buttons, as xterm numbers them.
const (
	leftButton = 0
	released   = 3
	wheelUp    = 64
	wheelDown  = 65
)

var errNoMouse = errors.New("the program has not turned the mouse on")

func (m *Modes) tracksMouse() bool {
	return m.on(modeMouse) || m.on(modeMouseDrag) || m.on(modeMouseMotion)
}

// Click returns the bytes of a click of the left button. row and col count from 1.
func (m *Modes) Click(row, col int) (string, error) {
	if !m.tracksMouse() && !m.on(modeMousePress) {
		return "", errNoMouse
	}
	press, err := m.mouse(leftButton, row, col, false)
	if err != nil || !m.tracksMouse() {
		return press, err
	}
	release, err := m.mouse(leftButton, row, col, true)
	return press + release, err
}

// Scroll returns the bytes of turning the wheel down by that many notches, or up if they are negative.
func (m *Modes) Scroll(row, col, notches int) (string, error) {
	button, arrow := wheelDown, Key{number: 1, final: 'B'}
	if notches < 0 {
		button, arrow.final, notches = wheelUp, 'A', -notches
	}
	notch, err := "", errNoMouse
	switch {
	case m.tracksMouse():
		notch, err = m.mouse(button, row, col, false)
	case m.alternate && m.on(modeAlternateScroll):
		notch, err = m.Key(arrow)
	}
	return strings.Repeat(notch, notches), err
}

// mouse returns one report, in the encoding that the program has chosen.
func (m *Modes) mouse(button, row, col int, release bool) (string, error) {
	const offset, maxClassic = 32, 223
	if m.on(modeMouseSGR) {
		final := 'M'
		if release {
			final = 'm'
		}
		return fmt.Sprintf("\x1b[<%d;%d;%d%c", button, col, row, final), nil
	}
	if release {
		button = released
	}
	switch {
	case m.on(modeMouseDecimal):
		return fmt.Sprintf("\x1b[%d;%d;%dM", button+offset, col, row), nil
	case m.on(modeMouseUTF8):
		return fmt.Sprintf("\x1b[M%c%c%c", button+offset, col+offset, row+offset), nil
	case max(row, col) > maxClassic:
		return "", fmt.Errorf("the program's mouse mode reaches no further than row and column %d", maxClassic)
	}
	return string([]byte{esc, '[', 'M', byte(button + offset), byte(col + offset), byte(row + offset)}), nil
}
