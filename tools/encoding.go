package tools

import (
	"context"
	"io"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

// said returns what the model has said of a file's encoding, in this call and before it.
func (k *Kit) said(ctx context.Context, path, now string) files.Said {
	said := files.Said{Now: now}
	if run := agent.RunFrom(ctx); run != nil {
		run.Load("encoding:"+k.project.Name(path), &said.Earlier)
	}
	return said
}

// keepEncoding records in the thread that a file is in encoding, if the model has ever named one for it.
func (k *Kit) keepEncoding(ctx context.Context, path string, said files.Said, encoding files.Encoding) {
	if run := agent.RunFrom(ctx); run != nil && said != (files.Said{}) && encoding.Name != "" && encoding.Name != said.Earlier {
		_ = run.Save("encoding:"+k.project.Name(path), encoding.Name) // as in markSeen
	}
}

// Decoder returns what makes whole lines of a file readable, by the encoding that it declares or that
// was named for it in thread, which may be nil. It is for showing a diff, which has the file's bytes.
func (k *Kit) Decoder(thread *agent.Thread, path string) func(lines string) string {
	path = k.Abs(path)
	var said files.Said
	if thread != nil {
		thread.Load("encoding:"+k.project.Name(path), &said.Earlier)
	}
	encoding, _ := files.EncodingOf(path, startOf(path), said) // only a name given now can be wrong
	if encoding.IsUTF8() || encoding.Mark != "" {              // git takes UTF-16 for binary
		return func(lines string) string { return lines }
	}
	return func(lines string) string {
		decoded, _ := io.ReadAll(encoding.Reader(strings.NewReader(lines))) // bad bytes are replaced
		return string(decoded)
	}
}

// DecodeDiff applies [Kit.Decoder] to the hunks of one file's diff.
func (k *Kit) DecodeDiff(thread *agent.Thread, path, diff string) string {
	header, hunks, found := strings.Cut(diff, "\n@@")
	if !found {
		return diff
	}
	return header + "\n@@" + k.Decoder(thread, path)(hunks)
}

// startOf returns a file's first bytes, or none if it cannot be read.
func startOf(path string) []byte {
	f, _, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close() //nolint:errcheck // only read
	start := make([]byte, files.Sniffed)
	n, _ := f.Read(start)
	return start[:n]
}
