package desktop

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"image"
	_ "image/gif" // an image on the clipboard may be in these formats, or a PNG
	_ "image/jpeg"
	"mime"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/journey/journey/internal/base/result"
)

const (
	textLimit  = result.MemoryLimit
	imageLimit = 64 << 20
	// maxImagePixels is the size of the largest screen.
	maxImagePixels = 8192 * 8192
)

// selection is the clipboard of a display server.
type selection interface {
	// types returns the formats that the owner offers, such as "image/png". There are none without an owner.
	types(ctx context.Context) ([]string, error)
	// read returns the content in one format. It stops once it has more than limit bytes.
	read(ctx context.Context, format string, limit int) ([]byte, error)
}

// Clipboard is the clipboard's text, which is empty when it holds none, and the formats on offer.
type Clipboard struct {
	Text  string   `json:"text"`
	Types []string `json:"types"`
}

func (c Clipboard) String() string { return c.Text }

// Lasting returns the text alone if there is one, since a clipboard manager that takes it over offers other types.
func (c Clipboard) Lasting() any {
	if c.Text != "" {
		return c.Text
	}
	return slices.Sorted(slices.Values(c.Types))
}

// Clipboard asks the clipboard's owner for its text.
func (d *Desktop) Clipboard(ctx context.Context) (Clipboard, error) {
	content, err := d.readClipboard(ctx, textLimit, textFormats)
	return Clipboard{decodeText(content.format, content.data), content.offered}, err
}

// textFormats returns the formats from which to read a text, the best first.
func textFormats(offered []string) []string {
	plain := slices.DeleteFunc(slices.Clone(offered), func(format string) bool { return !strings.HasPrefix(strings.ToLower(format), "text/plain") })
	return slices.Concat([]string{"UTF8_STRING", "text/plain;charset=utf-8", "text/plain", "STRING"}, plain, []string{"TEXT", "COMPOUND_TEXT"})
}

// decodeText returns the text that the clipboard holds in a format.
func decodeText(format string, data []byte) string {
	_, params, _ := mime.ParseMediaType(format) // X11's own names have no charset.
	charset := strings.ToLower(params["charset"])
	var from encoding.Encoding
	switch {
	case format == "STRING", charset == "iso-8859-1", strings.HasSuffix(format, "TEXT") && !utf8.Valid(data):
		from = charmap.ISO8859_1
	case charset == "utf-16be":
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case strings.HasPrefix(charset, "utf-16"), bytes.HasPrefix(data, []byte("\xff\xfe")):
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	default:
		return string(data)
	}
	text, _ := from.NewDecoder().Bytes(data) // These decoders replace what is invalid.
	return string(text)
}

// ClipboardImage describes the image on the clipboard.
type ClipboardImage struct {
	Present bool   `json:"present"`
	Type    string `json:"type"`
	Width   int    `json:"width"`
	Height  int    `json:"height"`
	SHA256  string `json:"sha256"` // of the file that the owner sent
	Pixel   *Pixel `json:"pixel"`  // nil unless one was asked for
}

// String returns the image's size, or nothing if there is no image.
func (c ClipboardImage) String() string {
	if !c.Present {
		return ""
	}
	return fmt.Sprintf("%dx%d", c.Width, c.Height)
}

// ClipboardImage asks the clipboard's owner for its image, and reads the pixel at a place unless that is nil.
func (d *Desktop) ClipboardImage(ctx context.Context, at *Point) (ClipboardImage, error) {
	content, err := d.readClipboard(ctx, imageLimit, func([]string) []string { return []string{"image/png", "image/jpeg", "image/gif"} })
	if err != nil {
		return ClipboardImage{}, err
	}
	if content.format != "" {
		return describeImage(content.format, content.data, at)
	}
	// To report no image here would pass a check for its absence.
	if i := slices.IndexFunc(content.offered, func(t string) bool { return strings.HasPrefix(t, "image/") }); i >= 0 {
		return ClipboardImage{}, fmt.Errorf("the clipboard holds %s, which is %w: only PNG, JPEG and GIF are read", content.offered[i], ErrUnsupported)
	}
	return ClipboardImage{}, nil
}

func describeImage(format string, file []byte, at *Point) (ClipboardImage, error) {
	size, actual, err := image.DecodeConfig(bytes.NewReader(file))
	if err == nil && size.Width*size.Height > maxImagePixels {
		return ClipboardImage{}, fmt.Errorf("the image on the clipboard is %d by %d, and at most %d pixels are read", size.Width, size.Height, maxImagePixels)
	}
	var picture image.Image
	if err == nil {
		picture, _, err = image.Decode(bytes.NewReader(file))
	}
	switch {
	case err != nil:
		return ClipboardImage{}, faultf("the clipboard offers %s, but its %d bytes are not an image: %v", format, len(file), err)
	case "image/"+actual != format:
		return ClipboardImage{}, faultf("the clipboard offers %s, but holds image/%s", format, actual)
	}
	c := ClipboardImage{Present: true, Type: format, Width: size.Width, Height: size.Height, SHA256: fmt.Sprintf("%x", sha256.Sum256(file))}
	if at != nil {
		if !(Rect{Width: c.Width, Height: c.Height}).contains(*at) {
			return c, faultf("%s is outside the image on the clipboard, which is %d by %d", at, c.Width, c.Height)
		}
		c.Pixel = new(newPixel(*at, picture.At(at.X, at.Y)))
	}
	return c, nil
}

// clipboardContent is what readClipboard found.
type clipboardContent struct {
	offered []string
	format  string // empty if none of the wanted formats is on offer
	data    []byte
}

// readClipboard reads the first of the wanted formats that the owner offers. It asks for no other, because some
// owners answer every request with the same bytes.
func (d *Desktop) readClipboard(ctx context.Context, limit int, formats func(offered []string) []string) (c clipboardContent, err error) {
	err = d.withSelection(ctx, func(s selection) error {
		types, err := s.types(ctx)
		c.offered = append([]string{}, types...)
		wanted := formats(types)
		i := slices.IndexFunc(wanted, func(format string) bool { return slices.Contains(types, format) })
		if err != nil || i < 0 {
			return err
		}
		c.format = wanted[i]
		c.data, err = s.read(ctx, c.format, limit)
		return err
	})
	switch {
	case err != nil && ctx.Err() != nil:
		return c, faultf("the clipboard's owner does not answer: is it frozen?")
	case len(c.data) > limit:
		return c, fmt.Errorf("the clipboard holds more than %d MiB, which is the most that is read", limit>>20)
	}
	return c, err
}

func (d *Desktop) withSelection(ctx context.Context, do func(selection) error) error {
	if d.x != nil {
		return d.x.withConn(ctx, func(x *xConn) error { return do(xSelection{x, ownerPatience}) })
	}
	remote, err := d.remoteSession(ctx)
	if err != nil {
		return err
	}
	return do(remote)
}
