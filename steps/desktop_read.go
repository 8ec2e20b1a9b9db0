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

// read asks an oracle. What it gives is the step's json, and as text its stdout.
func (s *desktopStep) read(ctx context.Context, c *call, d *desktop.Desktop) (*result.Result, error) {
	switch s.Oracle {
	case "element":
		return reading(d.Element(ctx, s.target()))
	case "tree":
		return reading(d.Tree(ctx, s.target()))
	case "windows":
		windows, err := d.Windows(ctx)
		other := func(w desktop.Window) bool { return s.App != "" && !strings.EqualFold(w.App, s.App) }
		return listing(slices.DeleteFunc(windows, other), err)
	case "pointer":
		return reading(d.Pointer(ctx))
	case "clipboard":
		return reading(d.Clipboard(ctx))
	case "setting":
		return reading(d.Setting(ctx, c.Box.Environ(c.Env), s.Schema, s.Key))
	case "pixel":
		at, err := readPoint("", s.X, s.Y)
		if err != nil {
			return nil, err
		}
		return reading(d.Pixel(ctx, *at))
	case "processes":
		return listing(d.Processes(), nil)
	case "notifications":
		return listing(d.Notifications(ctx))
	case "tray":
		return listing(d.Tray(ctx))
	default:
		return reading(d.Property(ctx, s.Destination, s.Path, s.Interface, s.Property))
	}
}

func reading[T fmt.Stringer](value T, err error) (*result.Result, error) {
	if err != nil {
		return nil, err
	}
	detail, err := json.Marshal(value)
	return &result.Result{Stdout: result.Text(value.String()), RawJSON: detail}, err
}

func listing[T fmt.Stringer](items []T, err error) (*result.Result, error) {
	return reading(oneALine[T](items), err)
}

type oneALine[T fmt.Stringer] []T

func (items oneALine[T]) String() string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return strings.Join(lines, "\n")
}
