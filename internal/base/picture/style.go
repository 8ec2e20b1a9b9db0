package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Style is how a character is drawn.
type Style struct {
	Fg        Color `json:"fg,omitempty"`
	Bg        Color `json:"bg,omitempty"`
	Bold      bool  `json:"bold,omitempty"`
	Dim       bool  `json:"dim,omitempty"`
	Italic    bool  `json:"italic,omitempty"`
	Underline bool  `json:"underline,omitempty"`
	Blink     bool  `json:"blink,omitempty"`
	Reverse   bool  `json:"reverse,omitempty"`
	Hidden    bool  `json:"hidden,omitempty"`
	Strike    bool  `json:"strike,omitempty"`
}

// flag is an attribute that is on or off, with the SGR parameter that turns it on.
type flag struct {
	name string
	code int
	on   bool
}

func (s Style) flags() []flag {
	return []flag{
		{"bold", 1, s.Bold}, {"dim", 2, s.Dim}, {"italic", 3, s.Italic}, {"underline", 4, s.Underline},
		{"blink", 5, s.Blink}, {"reverse", 7, s.Reverse}, {"hidden", 8, s.Hidden}, {"strike", 9, s.Strike},
	}
}

func (s Style) attributes() map[string]any {
	all := map[string]any{"fg": string(cmp.Or(s.Fg, "default")), "bg": string(cmp.Or(s.Bg, "default"))}
	for _, f := range s.flags() {
		all[f.name] = f.on
	}
	return all
}

// String describes the style, as in "fg=red bold".
func (s Style) String() string {
	var words []string
	if s.Fg != "" {
		words = append(words, "fg="+string(s.Fg))
	}
	if s.Bg != "" {
		words = append(words, "bg="+string(s.Bg))
	}
	for _, f := range s.flags() {
		if f.on {
			words = append(words, f.name)
		}
	}
	return strings.Join(words, " ")
}

// Escape returns the escape sequence that selects the style on a terminal.
func (s Style) Escape() string {
	sequence := "\x1b[0" + s.Fg.parameters(30) + s.Bg.parameters(40)
	for _, f := range s.flags() {
		if f.on {
			sequence += ";" + strconv.Itoa(f.code)
		}
	}
	return sequence + "m"
}

// OnBlank returns what can be seen of the style on a blank.
func (s Style) OnBlank() Style {
	if s.Reverse || s.Underline || s.Strike {
		return s
	}
	return Style{Bg: s.Bg}
}

// Color is the name of one of the 16 colours, or "#rrggbb". It is empty for the terminal's default.
type Color string

var colorNames = []Color{
	"black", "red", "green", "yellow", "blue", "magenta", "cyan", "white",
	"bright-black", "bright-red", "bright-green", "bright-yellow", "bright-blue", "bright-magenta", "bright-cyan", "bright-white",
}

// namedValues are xterm's values of the named colours.
var namedValues = []Color{
	"#000000", "#cd0000", "#00cd00", "#cdcd00", "#0000ee", "#cd00cd", "#00cdcd", "#e5e5e5",
	"#7f7f7f", "#ff0000", "#00ff00", "#ffff00", "#5c5cff", "#ff00ff", "#00ffff", "#ffffff",
}

// RGB returns the colour with those parts.
func RGB(r, g, b uint8) Color { return Color(fmt.Sprintf("#%02x%02x%02x", r, g, b)) }

// Indexed returns a colour of xterm's palette of 256.
func Indexed(index uint8) Color {
	switch {
	case index < 16:
		return colorNames[index]
	case index >= 232:
		grey := 8 + 10*(index-232)
		return RGB(grey, grey, grey)
	}
	levels := [6]uint8{0, 95, 135, 175, 215, 255}
	index -= 16
	return RGB(levels[index/36], levels[index/6%6], levels[index%6])
}

// Parts returns the colour's red, green and blue, and reports whether it is a colour other than the default.
func (c Color) Parts() (r, g, b uint8, ok bool) {
	if index := slices.Index(colorNames, c); index >= 0 {
		c = namedValues[index]
	}
	_, err := fmt.Sscanf(string(c), "#%02x%02x%02x", &r, &g, &b)
	return r, g, b, err == nil
}

// parameters returns the SGR parameters of the colour. base is 30 for the text and 40 for its background.
func (c Color) parameters(base int) string {
	if index := slices.Index(colorNames, c); index >= 0 {
		return ";" + strconv.Itoa(base+index%8+60*(index/8))
	}
	if r, g, b, ok := c.Parts(); ok {
		return fmt.Sprintf(";%d;2;%d;%d;%d", base+8, r, g, b)
	}
	return ""
}

// IsColorName reports whether an expression can read name as a colour.
func IsColorName(name string) bool {
	r, g, b, ok := Color(name).Parts()
	return name == "default" || slices.Contains(colorNames, Color(name)) || ok && RGB(r, g, b) == Color(name)
}
