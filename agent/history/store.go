package history

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cairn/cairn/tools/sys"
)

const valueSuffix = ".value"

func (d Dir) valuePath(key string) string {
	return filepath.Join(string(d), "store", fileName(key)+valueSuffix)
}

func readValue(path string) (header, json.RawMessage, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return header{}, nil, nil
	} else if err != nil {
		return header{}, nil, err
	}
	first, value, _ := bytes.Cut(data, []byte("\n"))
	h := parseHeader(first)
	if err := h.check(); err != nil {
		return h, nil, fmt.Errorf("%s: %w", path, err)
	}
	return h, value, nil
}

// Get implements [agent.Store].
func (d Dir) Get(_ context.Context, key string) (json.RawMessage, error) {
	_, value, err := readValue(d.valuePath(key))
	if value != nil && !json.Valid(value) {
		return nil, fmt.Errorf("%s is damaged", d.valuePath(key))
	}
	return value, err
}

// Put implements [agent.Store]. A reader sees the old value or the new, never a mix.
func (d Dir) Put(_ context.Context, key string, value json.RawMessage) error {
	path := d.valuePath(key)
	_, old, err := readValue(path)
	switch {
	case err != nil || value == nil && old == nil:
		return err
	case value == nil:
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	case !json.Valid(value):
		return fmt.Errorf("the value for %q is not JSON", key)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return sys.Replace(path, append(headerFor(key), value...))
}

// Keys implements [agent.Store].
func (d Dir) Keys(_ context.Context, prefix string) ([]string, error) {
	folder := filepath.Dir(d.valuePath(""))
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var keys []string
	for _, entry := range entries {
		name, isValue := strings.CutSuffix(entry.Name(), valueSuffix)
		var h header
		if isValue && hashed(name) {
			if h, _, err = readValue(filepath.Join(folder, entry.Name())); err != nil {
				return nil, err
			}
		}
		if key, ok := idOf(name, h); isValue && ok && strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, nil
}
