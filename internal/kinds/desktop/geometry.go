package desktop

import (
	"fmt"
)

// Point is a place on the screen.
type Point struct {
	X int `json:"x"`
	Y int `json:"y"`
}

func (p Point) String() string { return fmt.Sprintf("%d,%d", p.X, p.Y) }

// Rect is an area of the screen.
type Rect struct {
	X      int `json:"x"`
	Y      int `json:"y"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (r Rect) centre() Point { return Point{r.X + r.Width/2, r.Y + r.Height/2} }

func (r Rect) moved(right, down int) Rect { return Rect{r.X + right, r.Y + down, r.Width, r.Height} }

func (r Rect) contains(p Point) bool {
	return p.X >= r.X && p.X < r.X+r.Width && p.Y >= r.Y && p.Y < r.Y+r.Height
}

// intersect returns the overlap of two rectangles. Its width or height is not positive if there is none.
func (r Rect) intersect(view Rect) Rect {
	x, y := max(r.X, view.X), max(r.Y, view.Y)
	return Rect{x, y, min(r.X+r.Width, view.X+view.Width) - x, min(r.Y+r.Height, view.Y+view.Height) - y}
}
