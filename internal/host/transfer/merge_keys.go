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

	"github.com/journey/journey/internal/host/untar"
)

// jsonObject is the members of a JSON object, each with its text as it was written.
type jsonObject map[string]json.RawMessage

// parseObject parses the content of the named file. Its error never quotes the content, which may be a credential.
func parseObject(data []byte, name string) (jsonObject, error) {
	var object jsonObject
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &object)
	if err != nil || object == nil {
		return nil, fmt.Errorf("merge_keys needs a JSON object, and %s is not one", name)
	}
	return object, nil
}

// readKeys reads a stream of one JSON file, and returns the members with the given keys and the file's mode.
func readKeys(r io.Reader, name string, keys []string) (chosen jsonObject, mode fs.FileMode, err error) {
	err = eachEntry(r, maxSensitiveBytes, func(entry untar.Entry) error {
		if entry.Header.Typeflag != tar.TypeReg {
			return fmt.Errorf("merge_keys needs a JSON file, and %s is a folder", name)
		}
		data, err := io.ReadAll(entry.Content)
		if err != nil {
			return err
		}
		all, err := parseObject(data, name)
		if err != nil {
			return err
		}
		chosen = jsonObject{}
		mode = untar.Permissions(entry.Header)
		for _, key := range keys {
			if all[key] == nil {
				return fmt.Errorf("%s has no field %q", name, key)
			}
			chosen[key] = all[key]
		}
		return nil
	})
	return chosen, mode, err
}

// addExisting adds the members of the JSON file at path to o. A key that both have is an error, unless
// replace lets o's value win. It returns the mode of that file, or the given mode if there is no file.
func (o jsonObject) addExisting(path string, mode fs.FileMode, replace bool) (fs.FileMode, error) {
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
	present, err := parseObject(data, path)
	if err != nil {
		return 0, err
	}
	for key, value := range present {
		if o[key] == nil {
			o[key] = value
		} else if !replace {
			return 0, fmt.Errorf("%s has the field %q already: set overwrite = true to replace it", path, key)
		}
	}
	return info.Mode().Perm(), nil
}

// stream returns a stream of one file that holds the object.
func (o jsonObject) stream(mode fs.FileMode) (*bytes.Reader, error) {
	var text, stream bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(o); err != nil {
		return nil, err
	}
	archive := tar.NewWriter(&stream)
	header := &tar.Header{Name: ".", Typeflag: tar.TypeReg, Mode: int64(mode), Size: int64(text.Len())}
	if err := archive.WriteHeader(header); err != nil {
		return nil, err
	}
	_, err := text.WriteTo(archive)
	err = errors.Join(err, archive.Close())
	return bytes.NewReader(stream.Bytes()), err
}
