package steps

import (
	"context"
	"encoding/json"
	"errors"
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
		return s.readTree(ctx, d)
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
		return requireSameDetail(oracleResult(d.ClipboardImage(ctx, at)))
	case "modifiers":
		return requireSameDetail(oracleResult(d.Modifiers(ctx)))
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

func (s *desktopStep) readTree(ctx context.Context, d *desktop.Desktop) (*result.Result, error) {
	tree, unread, err := d.Tree(ctx, s.target())
	r, err := oracleResult(tree, err)
	if err == nil && len(unread) > 0 {
		r.Omits = fmt.Sprintf("the window %q is not on the accessibility bus, so the tree lacks what it shows: "+
			"turn its accessibility on, or name the application that is meant with app", unread[0].Title)
	}
	return r, err
}

// requireSameDetail marks an oracle whose text leaves out part of its state, so that a change of its json alone fails an unchanged effect.
func requireSameDetail(r *result.Result, err error) (*result.Result, error) {
	if err == nil {
		r.DetailCounts = true
	}
	return r, err
}

// lasting returns a value without the parts that change though nobody has touched it.
func lasting(value any) any {
	if v, ok := value.(interface{ Lasting() any }); ok {
		return v.Lasting()
	}
	return value
}

// oracleResult returns a result with value's text as its stdout, and its JSON as its json.
func oracleResult[T fmt.Stringer](value T, err error) (*result.Result, error) {
	if err != nil {
		return nil, err
	}
	whole, err := json.Marshal(value)
	detail, detailErr := json.Marshal(lasting(value))
	return &result.Result{Stdout: result.Text(value.String()), RawJSON: whole, Detail: detail}, errors.Join(err, detailErr)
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

func (items lineList[T]) Lasting() any {
	kept := make([]any, len(items))
	for i, item := range items {
		kept[i] = lasting(item)
	}
	return kept
}
