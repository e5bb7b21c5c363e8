//go:build unix

package sys

import (
	"bytes"
	"errors"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"
)

// CopyAttributes gives the file at to the extended attributes of the one at from, and no others.
// The access list is one of them. If that cannot be done, the error is [fs.ErrPermission].
func CopyAttributes(from, to string) error {
	wanted, fromErr := attributesOf(from)
	had, toErr := attributesOf(to)
	err := errors.Join(fromErr, toErr)
	for name, value := range wanted {
		if old, isSet := had[name]; !isSet || !bytes.Equal(old, value) {
			err = errors.Join(err, unix.Setxattr(to, name, value, 0))
		}
	}
	for name := range had { // as the folder's default access list gives
		if _, isWanted := wanted[name]; !isWanted {
			err = errors.Join(err, unix.Removexattr(to, name))
		}
	}
	if err != nil {
		return errors.Join(fs.ErrPermission, err)
	}
	return nil
}

func attributesOf(path string) (map[string][]byte, error) {
	names, err := sized(func(into []byte) (int, error) { return unix.Listxattr(path, into) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	values := map[string][]byte{}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		if values[name], err = sized(func(into []byte) (int, error) { return unix.Getxattr(path, name, into) }); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// sized asks a system call for the size of its answer, and then for the answer.
func sized(get func(into []byte) (int, error)) ([]byte, error) {
	size, err := get(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	answer := make([]byte, size)
	if size, err = get(answer); err != nil {
		return nil, err
	}
	return answer[:size], nil
}
