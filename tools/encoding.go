package tools

import (
	"context"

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
