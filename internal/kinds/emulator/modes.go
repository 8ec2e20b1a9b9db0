package emulator

import "slices"

// The private modes that a program can set, by their numbers in xterm.
const (
	modeCursorKeys      = 1
	modeOrigin          = 6
	modeAutoWrap        = 7
	modeMousePress      = 9
	modeCursorBlinks    = 12
	modeCursorVisible   = 25
	modeOldAlternate    = 47
	modeKeypad          = 66
	modeMouse           = 1000
	modeMouseDrag       = 1002
	modeMouseMotion     = 1003
	modeFocus           = 1004
	modeMouseUTF8       = 1005
	modeMouseSGR        = 1006
	modeAlternateScroll = 1007
	modeMouseDecimal    = 1015
	modeAlternate       = 1047
	modeSaveCursor      = 1048
	modeAlternateSaving = 1049
	modePaste           = 2004
	modeSynchronised    = 2026
)

var knownModes = [...]int{
	modeCursorKeys, modeOrigin, modeAutoWrap, modeMousePress, modeCursorBlinks, modeCursorVisible, modeOldAlternate, modeKeypad, modeMouse,
	modeMouseDrag, modeMouseMotion, modeFocus, modeMouseUTF8, modeMouseSGR, modeAlternateScroll, modeMouseDecimal,
	modeAlternate, modeSaveCursor, modeAlternateSaving, modePaste, modeSynchronised,
}

// Modes is what a program has asked of its terminal, which decides the bytes of keys, pastes and clicks.
// The zero value is a new terminal's, and a copy is independent.
type Modes struct {
	changed   [len(knownModes)]bool // the mode is not as it starts
	alternate bool                  // the alternate screen is in use
	otherKeys int                   // xterm's modifyOtherKeys
	// The normal and the alternate screen each have a stack of kitty's keyboard flags, with its top first.
	kitty [2][8]int
}

func startsOn(mode int) bool { return mode == modeAutoWrap || mode == modeCursorVisible }

func (m *Modes) on(mode int) bool {
	return m.changed[slices.Index(knownModes[:], mode)] != startsOn(mode)
}

func (m *Modes) set(mode int, on bool) {
	switch mode {
	case modeOldAlternate, modeAlternate, modeAlternateSaving:
		m.alternate = on
	case modeMousePress, modeMouse, modeMouseDrag, modeMouseMotion:
		// These are one setting, so each replaces the others, and turning any off turns the mouse off.
		for _, other := range []int{modeMousePress, modeMouse, modeMouseDrag, modeMouseMotion} {
			m.changed[slices.Index(knownModes[:], other)] = false
		}
	}
	if index := slices.Index(knownModes[:], mode); index >= 0 {
		m.changed[index] = on != startsOn(mode)
	}
}

func (m *Modes) kittyStack() []int {
	if m.alternate {
		return m.kitty[1][:]
	}
	return m.kitty[0][:]
}

// Observe follows a program's output, which must not end inside an escape sequence.
func (m *Modes) Observe(output string) {
	for size := Next(output); size > 0; size = Next(output) {
		if output[0] == esc {
			m.apply(output[:size], parseCommand(output[:size]))
		}
		output = output[size:]
	}
}

func (m *Modes) apply(token string, c command) {
	const allKittyFlags = 31
	stack, flags := m.kittyStack(), c.number(0)&allKittyFlags
	switch c.name {
	case "?h", "?l":
		for i := range c.params {
			m.set(c.number(i), c.name == "?h")
		}
	case ">m", ">n":
		if len(c.params) == 0 || c.number(0) == 4 {
			m.otherKeys = c.number(1)
		}
	case ">u":
		copy(stack[1:], stack)
		stack[0] = flags
	case "<u":
		kept := copy(stack, stack[min(c.count(0), len(stack)):])
		clear(stack[kept:])
	case "=u":
		switch c.count(1) {
		case 1:
			stack[0] = flags
		case 2:
			stack[0] |= flags
		case 3:
			stack[0] &^= flags
		}
	case "!p":
		for _, mode := range []int{modeCursorKeys, modeOrigin, modeAutoWrap, modeCursorVisible, modeKeypad} {
			m.set(mode, startsOn(mode))
		}
	}
	switch token {
	case "\x1b=", "\x1b>":
		m.set(modeKeypad, token == "\x1b=")
	case "\x1bc":
		*m = Modes{}
	}
}
