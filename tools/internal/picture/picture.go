// Package picture tells which images can be shown to a model.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif"  // for DecodeConfig
	_ "image/jpeg" // for DecodeConfig
	_ "image/png"  // for DecodeConfig
	"io"
	"net/http"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/files"
)

// An image that a provider refuses would spoil every later request, so these are the strictest
// of their usual limits: 5 MB once in base64, and 8,000 pixels a side.
const (
	maxBytes = 3_750_000
	maxSide  = 8000
)

// Type returns the type of a file that starts as an image which models take, or "".
func Type(start []byte) string {
	if !files.IsBinary(start) {
		return ""
	}
	switch mime := http.DetectContentType(start); mime {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return mime
	}
	return ""
}

// Read returns the image in source, if it is within the limits.
func Read(source io.Reader) (agent.Image, error) {
	data, err := io.ReadAll(io.LimitReader(source, maxBytes+1))
	if err != nil {
		return agent.Image{}, err
	}
	mime := Type(data)
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	switch {
	case mime == "":
		return agent.Image{}, errors.New("the image is not a PNG, JPEG, GIF or WebP")
	case len(data) > maxBytes || max(size.Width, size.Height) > maxSide:
		return agent.Image{}, fmt.Errorf("the image is over the limit of %.2f MB or %d pixels a side. Use a smaller copy", maxBytes/1e6, maxSide)
	case err != nil && mime != "image/webp":
		return agent.Image{}, fmt.Errorf("the image is damaged: %w", err)
	}
	return agent.Image{MIME: mime, Data: data}, nil
}
