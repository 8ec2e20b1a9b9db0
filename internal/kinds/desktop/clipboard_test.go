package desktop

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"strings"
	"testing"
)

func TestABrokenImageOnTheClipboardIsTheApplicationsFault(t *testing.T) {
	var buffer bytes.Buffer
	if err := png.Encode(&buffer, image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
		t.Fatal(err)
	}
	file := buffer.Bytes()
	for _, c := range []struct {
		format string
		file   []byte
		at     *Point
		want   string
	}{
		{"image/png", nil, nil, "its 0 bytes are not an image"},
		{"image/png", file[:len(file)-20], nil, "are not an image"},
		{"image/jpeg", file, nil, "offers image/jpeg, but holds image/png"},
		{"image/png", file, &Point{3, 0}, "3,0 is outside the image"},
	} {
		_, err := describeImage(c.format, c.file, c.at)
		if fault, ok := errors.AsType[*AppError](err); !ok || !strings.Contains(fault.Message, c.want) {
			t.Errorf("want a fault with %q, got %v", c.want, err)
		}
	}
}
