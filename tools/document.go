package tools

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/document"
	"github.com/cairn/cairn/tools/internal/files"
)

// isDocument reports whether read shows a file's text in place of its bytes. Naming an encoding asks for the bytes.
func isDocument(path string, start []byte, args readArgs) bool {
	return document.IsPDF(start) || strings.EqualFold(filepath.Ext(path), ".ipynb") && args.Encoding == ""
}

// readDocument does not mark the file as seen: its text is not what write would replace.
func (k *Kit) readDocument(ctx context.Context, result *agent.Result, path string, args readArgs) error {
	data, err := files.ReadAll(path)
	if err != nil {
		return err
	}
	const forJSON = `For the notebook's JSON, which edit and write change, read it with encoding="utf-8"`
	var text, remark string
	if document.IsPDF(data) {
		text, err = document.PDF(ctx, data)
	} else if text, err = document.Notebook(ctx, data); err != nil {
		err = fmt.Errorf("%s cannot be read as a notebook (%w). %s", result.Title, err, forJSON)
	} else {
		remark = "\n[" + forJSON + "]"
	}
	if err != nil {
		return err
	}
	_, err = k.readText(ctx, result, files.Encoding{}, []byte(text), strings.NewReader(""), args)
	result.Output += remark
	return err
}
