package desktop

import (
	"bytes"
	"errors"
	"image"
	"image/png"
	"slices"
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

func TestTheClipboardsTextIsReadInAnyFormat(t *testing.T) {
	for _, c := range []struct {
		offered    []string
		data, want string
	}{
		{[]string{"text/html", "STRING"}, "\xe9", "é"},
		{[]string{"TEXT"}, "\xe9", "é"},
		{[]string{"TEXT"}, "é", "é"},
		{[]string{"text/html", "text/plain;charset=UTF-16"}, "\xe9\x00", "é"},
		{[]string{"text/plain"}, "\xff\xfe\xe9\x00", "é"},
		{[]string{"text/html"}, "<img>", ""},
	} {
		got := ""
		formats := textFormats(c.offered)
		if i := slices.IndexFunc(formats, func(f string) bool { return slices.Contains(c.offered, f) }); i >= 0 {
			got = decodeText(formats[i], []byte(c.data))
		}
		if got != c.want {
			t.Errorf("%q as %q: got %q, want %q", c.data, c.offered, got, c.want)
		}
	}
}
