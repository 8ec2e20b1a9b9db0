package steps

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/journey/journey/internal/base/suggest"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/web"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/lang/variables"
)

// validateBody checks the keys that give a request's body.
func (s *httpStep) validateBody() error {
	count := 0
	for _, given := range []bool{s.JSON != nil, s.Form != nil, s.Body != nil, s.Multipart != nil, s.BodyFile != nil} {
		if given {
			count++
		}
	}
	switch {
	case count > 1:
		return keys.Invalid("", "a request takes one of json, form, multipart, body and body_file")
	case s.BodyFile != nil && *s.BodyFile == "":
		return keys.Invalid("body_file", "body_file names no file")
	}
	_, err := parseParts(s.Multipart)
	return err
}

// body returns the request's body and its content type. Both are empty if there is no body.
func (s *httpStep) body(b *box.Box) (body []byte, contentType string, err error) {
	switch {
	case s.JSON != nil:
		text, err := web.JSON(s.JSON)
		if err != nil {
			return nil, "", fmt.Errorf("json: %w", err)
		}
		return []byte(text), "application/json", nil
	case s.Form != nil:
		return []byte(encodeFields(s.Form)), "application/x-www-form-urlencoded", nil
	case s.Body != nil:
		return []byte(*s.Body), "text/plain; charset=utf-8", nil
	case s.BodyFile != nil:
		body, err = os.ReadFile(b.PathToRead(*s.BodyFile))
		if err != nil {
			return nil, "", fmt.Errorf("body_file: %w", err)
		}
		return body, web.FileType(*s.BodyFile), nil
	case s.Multipart != nil:
		return encodeMultipart(b, s.Multipart)
	}
	return nil, "", nil
}

// encodeFields encodes a query or a form. A list repeats its name.
func encodeFields(fields map[string]any) string {
	encoded := url.Values{}
	for name, given := range fields {
		for _, value := range asList(given) {
			encoded.Add(name, variables.Format(value))
		}
	}
	return encoded.Encode()
}

// formPart is one part of a multipart form.
type formPart struct {
	name, content         string
	file                  string // if set, the content is read from here
	filename, contentType string
}

// parseParts returns the parts of the multipart key. Uploads come last, since a server that streams them
// needs the other fields first.
func parseParts(fields map[string]any) ([]formPart, error) {
	var plain, uploads []formPart
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		for _, value := range asList(fields[name]) {
			part, err := parsePart(name, value)
			switch {
			case err != nil:
				return nil, keys.Invalid("multipart."+name, "the part %q: %v", name, err)
			case part.filename == "":
				plain = append(plain, part)
			default:
				uploads = append(uploads, part)
			}
		}
	}
	return append(plain, uploads...), nil
}

func parsePart(name string, value any) (formPart, error) {
	part := formPart{name: name}
	table, isTable := value.(map[string]any)
	if !isTable {
		part.content = variables.Format(value)
		return part, nil
	}
	targets := map[string]*string{"file": &part.file, "content": &part.content, "filename": &part.filename, "type": &part.contentType}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		text, isText := table[key].(string)
		switch {
		case targets[key] == nil:
			return part, fmt.Errorf("unknown key %q%s", key, suggest.Hint(key, slices.Sorted(maps.Keys(targets))))
		case !isText || text == "" && key != "content":
			return part, fmt.Errorf("%s must be text, and not empty", key)
		}
		*targets[key] = text
	}
	switch {
	case (table["file"] == nil) == (table["content"] == nil):
		return part, errors.New("a table takes one of file and content")
	case strings.ContainsAny(part.contentType, "\r\n"):
		return part, errors.New("its type holds a line break")
	case part.file != "":
		part.filename = cmp.Or(part.filename, filepath.Base(part.file))
	}
	return part, nil
}

func encodeMultipart(b *box.Box, fields map[string]any) (body []byte, contentType string, err error) {
	parts, err := parseParts(fields)
	if err != nil {
		return nil, "", err
	}
	var encoded bytes.Buffer
	form := multipart.NewWriter(&encoded)
	for _, part := range parts {
		content := []byte(part.content)
		if part.file != "" {
			content, err = os.ReadFile(b.PathToRead(part.file))
			if err != nil {
				return nil, "", fmt.Errorf("multipart: %w", err)
			}
		}
		w, _ := form.CreatePart(part.header()) // Writing to memory does not fail.
		_, _ = w.Write(content)
	}
	err = form.Close()
	return encoded.Bytes(), form.FormDataContentType(), err
}

// header returns the part's headers, with names escaped as a browser does.
func (p formPart) header() textproto.MIMEHeader {
	escape := strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A", `\`, `\\`).Replace
	header := textproto.MIMEHeader{}
	disposition := `form-data; name="` + escape(p.name) + `"`
	if p.filename != "" {
		disposition += `; filename="` + escape(p.filename) + `"`
		header.Set("Content-Type", web.FileType(p.filename))
	}
	if p.contentType != "" {
		header.Set("Content-Type", p.contentType)
	}
	header.Set("Content-Disposition", disposition)
	return header
}
