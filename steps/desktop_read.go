package steps

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/kinds/desktop"
)

// read reads the part of the desktop's state that the oracle key names.
func (s *desktopStep) read(ctx context.Context, c *call, d *desktop.Desktop) (*result.Result, error) {
	switch s.Oracle {
	case "element":
		return oracleResult(d.Element(ctx, s.target()))
	case "tree":
		return oracleResult(d.Tree(ctx, s.target()))
	case "windows":
		windows, err := d.Windows(ctx)
		ofOtherApp := func(w desktop.Window) bool { return s.App != "" && !strings.EqualFold(w.App, s.App) }
		return oracleListResult(slices.DeleteFunc(windows, ofOtherApp), err)
	case "pointer":
		return oracleResult(d.Pointer(ctx))
	case "clipboard":
		return oracleResult(d.Clipboard(ctx))
	case "clipboard-image":
		at, err := parsePoint("", s.X, s.Y)
		if err != nil {
			return nil, err
		}
		return oracleResult(d.ClipboardImage(ctx, at))
	case "modifiers":
		return oracleResult(d.Modifiers(ctx))
	case "setting":
		return oracleResult(d.Setting(ctx, c.Box.Environ(c.Env), s.Schema, s.Key))
	case "pixel":
		at, err := parsePoint("", s.X, s.Y)
		if err != nil {
			return nil, err
		}
		return oracleResult(d.Pixel(ctx, *at))
	case "processes":
		return oracleListResult(d.Processes(), nil)
	case "notifications":
		return oracleListResult(d.Notifications(ctx))
	case "tray":
		return oracleListResult(d.Tray(ctx))
	default: // dbus
		return oracleResult(d.Property(ctx, s.Destination, s.Path, s.Interface, s.Property))
	}
}

// oracleResult returns a result with value's text as its stdout, and its JSON as its json.
func oracleResult[T fmt.Stringer](value T, err error) (*result.Result, error) {
	if err != nil {
		return nil, err
	}
	detail, err := json.Marshal(value)
	return &result.Result{Stdout: result.Text(value.String()), RawJSON: detail}, err
}

// oracleListResult is oracleResult for a list.
func oracleListResult[T fmt.Stringer](items []T, err error) (*result.Result, error) {
	return oracleResult(lineList[T](items), err)
}

// lineList is a list whose text has one item on each line.
type lineList[T fmt.Stringer] []T

func (items lineList[T]) String() string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return strings.Join(lines, "\n")
}
