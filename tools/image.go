package tools

import (
	"bytes"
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
	maxImageBytes = 3_750_000
	maxImageSide  = 8000
)

// imageType returns the type of a file that starts as an image which models take, or "".
func imageType(start []byte) string {
	if !files.IsBinary(start) {
		return ""
	}
	switch mime := http.DetectContentType(start); mime {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return mime
	}
	return ""
}

func readImage(result *agent.Result, source io.Reader, mime string) error {
	data, err := io.ReadAll(io.LimitReader(source, maxImageBytes+1))
	if err != nil {
		return err
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if len(data) > maxImageBytes || max(size.Width, size.Height) > maxImageSide {
		return fmt.Errorf("the image is over the limit of %.2f MB or %d pixels a side. Read a smaller copy", maxImageBytes/1e6, maxImageSide)
	}
	if err != nil && mime != "image/webp" {
		return fmt.Errorf("the image is damaged: %w", err)
	}
	result.Output = fmt.Sprintf("An image (%s, %d bytes).", mime, len(data))
	result.Images = []agent.Image{{MIME: mime, Data: data}}
	return nil
}
