package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/tools/internal/clip"
	"github.com/cairn/cairn/tools/internal/files"
	"github.com/cairn/cairn/tools/internal/markdown"
)

const (
	maxPage      = 5 << 20
	maxRedirects = 10
	fetchTimeout = 30 * time.Second
)

type fetchArgs struct {
	URL string `json:"url"`
}

func fetchTool() agent.Tool {
	tool := parallel(agent.NewTool("fetch", "Get a web page as Markdown.", fetch))
	tool.Spellings = fetchSpellings()
	return declare(tool, func(args fetchArgs) agent.Effects {
		return agent.Effects{Action: agent.Fetches, URL: args.URL}
	})
}

func fetch(ctx context.Context, args fetchArgs) (agent.Result, error) {
	result := agent.Result{Title: clip.Line(args.URL, titleWidth)}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, args.URL, nil)
	if err != nil || request.URL.Host == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return result, errors.New("url must be a whole address that starts with http:// or https://")
	}
	request.Header.Set("User-Agent", "cairn")
	request.Header.Set("Accept", "text/markdown, text/html;q=0.9, */*;q=0.8")
	request.Close = true
	response, err := (&http.Client{CheckRedirect: stayOnHost}).Do(request)
	if err != nil {
		return result, err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	result.Metadata = map[string]any{"url": response.Request.URL.String(), "status": response.StatusCode}
	if next, err := response.Location(); err == nil && response.StatusCode/100 == 3 {
		result.Output = fmt.Sprintf("This redirects to another host. To follow, fetch %s", next)
		return result, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPage+1))
	if err != nil {
		return result, err
	}
	result.Output, err = pageText(ctx, body[:min(len(body), maxPage)], response.Header.Get("Content-Type"), response.Request.URL)
	if response.StatusCode >= http.StatusBadRequest {
		return result, fmt.Errorf("the server answered %s\n%s", response.Status, clip.Head(result.Output, 1000))
	}
	if len(body) > maxPage {
		result.Output += fmt.Sprintf("\n[Only the first %d MB were fetched]", maxPage>>20)
	}
	return result, err
}

// stayOnHost follows a redirect only within the host that was approved.
func stayOnHost(next *http.Request, via []*http.Request) error {
	if !strings.EqualFold(next.URL.Host, via[0].URL.Host) {
		return http.ErrUseLastResponse
	}
	if len(via) > maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}

func pageText(ctx context.Context, body []byte, contentType string, address *url.URL) (string, error) {
	if contentType == "" {
		contentType, _, _ = strings.Cut(http.DetectContentType(body), ";")
	}
	// The library's last resort is a guess from the first kilobyte; ours is UTF-8.
	_, name, certain := charset.DetermineEncoding(body, contentType)
	if !certain && name == "windows-1252" && clip.Valid(string(body)) == string(body) {
		name = ""
	}
	encoding, err := files.EncodingOf("", body, files.Said{Now: name})
	if err != nil {
		return "", err
	}
	if body, err = io.ReadAll(encoding.Reader(bytes.NewReader(body[len(encoding.Mark):]))); err != nil {
		return "", err
	}
	kind, _, _ := mime.ParseMediaType(contentType)
	if files.IsBinary(body) || kind == "application/pdf" {
		return "", fmt.Errorf("this is %s, not text. Download it with a command", kind)
	}
	if kind != "text/html" && kind != "application/xhtml+xml" {
		return string(body), nil
	}
	return markdown.FromHTML(ctx, body, address.String())
}
