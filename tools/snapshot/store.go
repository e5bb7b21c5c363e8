package snapshot

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/cairn/cairn/tools/program"
)

const idSize = sha1.Size

// Store holds the contents of files, in a private git directory. That has objects but no index and no
// refs, so processes share it without a lock.
type Store struct {
	dir   string
	ready func() error
}

// newStore returns the store in dir, which it makes when it is first needed.
func newStore(dir string) *Store {
	s := &Store{dir: dir}
	s.ready = sync.OnceValue(func() error {
		if _, err := program.Find("git"); err != nil {
			return err
		}
		for _, folder := range []string{"objects", "refs"} {
			if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
				return err
			}
		}
		const head = "ref: refs/heads/none\n"
		if old, _ := os.ReadFile(filepath.Join(dir, "HEAD")); string(old) != head {
			return place(filepath.Join(dir, "HEAD"), []byte(head))
		}
		return nil
	})
	return s
}

// place makes a file appear whole, without waiting for the disk.
func place(path string, content []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), "tmp_")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// reading is a git command whose output is read as it comes.
type reading struct {
	cmd *exec.Cmd
	out *bufio.Reader
}

func start(cmd *exec.Cmd) (*reading, error) {
	cmd.Stderr = &strings.Builder{}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &reading{cmd, bufio.NewReader(out)}, nil
}

// end stops the command, and adds its last words to err.
func (d *reading) end(err error) error {
	_ = d.cmd.Process.Kill() // its answers are all in, or no longer wanted
	_ = d.cmd.Wait()
	if words := strings.TrimSpace(fmt.Sprint(d.cmd.Stderr)); err != nil && words != "" {
		return fmt.Errorf("%w (git: %.300s)", err, words)
	}
	return err
}

func (s *Store) path(id string) string { return filepath.Join(s.dir, "objects", id[:2], id[2:]) }

// has takes an empty file, which a power cut can leave, for a missing one.
func (s *Store) has(id string) bool {
	info, err := os.Stat(s.path(id))
	return err == nil && info.Size() > 0
}

var compressors = sync.Pool{New: func() any {
	w, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed)
	return w
}}

func objectID(kind string, content []byte) string {
	sum := sha1.New()
	fmt.Fprintf(sum, "%s %d\x00", kind, len(content))
	sum.Write(content)
	return hex.EncodeToString(sum.Sum(nil))
}

// put writes a loose object itself, as starting git would cost more than the edit that it records.
func (s *Store) put(kind string, content []byte) (id string, err error) {
	id = objectID(kind, content)
	// A fresh time keeps an object that is wanted again from being pruned.
	if s.has(id) && os.Chtimes(s.path(id), time.Time{}, time.Now()) == nil {
		return id, nil
	}
	var packed bytes.Buffer
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	fmt.Fprintf(w, "%s %d\x00", kind, len(content))
	_, err = w.Write(content)
	if err = errors.Join(err, w.Close()); err != nil {
		return "", err
	}
	err = place(s.path(id), packed.Bytes())
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(s.path(id)), 0o700); err == nil {
			err = place(s.path(id), packed.Bytes())
		}
	}
	return id, err
}

// decompressors are kept for reuse, since making one costs more than reading a small file.
var decompressors sync.Pool

var errDamaged = errors.New("its saved copy is missing or damaged")

// get reads a blob, and checks that it is the one.
func (s *Store) get(id string) ([]byte, error) {
	packed, err := os.ReadFile(s.path(id))
	if err != nil {
		return nil, errDamaged
	}
	r, reused := decompressors.Get().(io.Reader)
	if reused {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(packed), nil)
	} else {
		r, err = zlib.NewReader(bytes.NewReader(packed))
	}
	if err != nil {
		return nil, errDamaged
	}
	defer decompressors.Put(r)
	object, err := io.ReadAll(io.LimitReader(r, 2*MaxFileSize))
	_, content, _ := bytes.Cut(object, []byte{0})
	if err != nil || objectID("blob", content) != id {
		return nil, errDamaged
	}
	return content, nil
}
