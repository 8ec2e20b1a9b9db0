package transfer

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// fields are a JSON object's members, with their text as it was written.
type fields map[string]json.RawMessage

// parseFields never quotes the text, which may be a credential.
func parseFields(data []byte, name string) (fields, error) {
	var object fields
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &object) != nil || object == nil {
		return nil, fmt.Errorf("merge_keys needs a JSON object, and %s is not one", name)
	}
	return object, nil
}

// onlyFields reads a stream of one JSON file, and gives that file with only the named members.
func onlyFields(r io.Reader, name string, keys []string) (chosen fields, mode fs.FileMode, err error) {
	err = eachEntry(r, maxSensitive, func(header *tar.Header, content io.Reader) error {
		if header.Typeflag != tar.TypeReg {
			return fmt.Errorf("merge_keys needs a JSON file, and %s is a folder", name)
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		all, err := parseFields(data, name)
		if err != nil {
			return err
		}
		chosen, mode = fields{}, permissions(header)
		for _, key := range keys {
			if chosen[key] = all[key]; all[key] == nil {
				return fmt.Errorf("%s has no field %q", name, key)
			}
		}
		return nil
	})
	return chosen, mode, err
}

// mergeInto adds to f the other members of the file at path, and gives that file's mode where it is there.
func (f fields) mergeInto(path string, mode fs.FileMode, replace bool) (fs.FileMode, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return mode, nil
	}
	if err != nil {
		return 0, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	present, err := parseFields(data, path)
	if err != nil {
		return 0, err
	}
	for key, value := range present {
		if f[key] == nil {
			f[key] = value
		} else if !replace {
			return 0, fmt.Errorf("%s has the field %q already: set overwrite = true to replace it", path, key)
		}
	}
	return info.Mode().Perm(), nil
}

// stream gives the object as a stream of one file.
func (f fields) stream(mode fs.FileMode) (*bytes.Reader, error) {
	var text, stream bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(f); err != nil {
		return nil, err
	}
	archive := tar.NewWriter(&stream)
	if err := archive.WriteHeader(&tar.Header{Name: ".", Typeflag: tar.TypeReg, Mode: int64(mode), Size: int64(text.Len())}); err != nil {
		return nil, err
	}
	_, err := text.WriteTo(archive)
	err = errors.Join(err, archive.Close())
	return bytes.NewReader(stream.Bytes()), err
}
