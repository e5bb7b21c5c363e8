package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/cairn/cairn/agent"
	"github.com/cairn/cairn/agent/notice"
)

// This file leaves out of a request the one image or text that a server refuses. The conversation keeps it.

const (
	imageNote = "\n[An image was left out here, because the server refused it.]"
	textNote  = "[This was left out, because the server refused the request that held it.]"
	// maxSuspects is how many parts are tried one at a time.
	maxSuspects = 4
	// bulky is how many bytes of old results may be the cause of a refusal that names none.
	bulky = 16 << 10
)

// part is an image or a text of the history.
type part struct {
	mark string
	size int
	// unanswered parts came after the model's last reply.
	unanswered bool
}

// omission is a set of parts to leave out, and what to tell the user if that works.
type omission struct {
	parts []part
	what  error
}

// mark names content for one model, since another may take it.
func (c *Client) mark(content []byte) string {
	return fmt.Sprintf("%08x-%x", crc32.Update(crc32.ChecksumIEEE([]byte(c.model)), crc32.IEEETable, content), len(content))
}

// withheldIn returns the marks that earlier replies have stored.
func (c *Client) withheldIn(history []agent.Message) (marks []string) {
	for i := range history {
		var n native
		if raw := history[i].Native; bytes.Contains(raw, []byte(`"withheld":`)) && json.Unmarshal(raw, &n) == nil && n.From == c.origin {
			marks = append(marks, n.Withheld...)
		}
	}
	return marks
}

// withhold returns history with a note in place of each part that is marked.
func (c *Client) withhold(history []agent.Message, marks []string) []agent.Message {
	if len(marks) == 0 {
		return history
	}
	marked := func(content []byte) bool { return slices.Contains(marks, c.mark(content)) }
	prompt := latestPrompt(history)
	history = slices.Clone(history)
	for i := range history {
		m := &history[i]
		if m.Role != agent.RoleAssistant && i != prompt && marked([]byte(m.Text)) {
			m.Text = textNote
		}
		kept := slices.DeleteFunc(slices.Clone(m.Images), func(image agent.Image) bool { return marked(image.Data) })
		if len(kept) < len(m.Images) {
			m.Text, m.Images = m.Text+imageNote, kept
		}
	}
	return history
}

func latestPrompt(history []agent.Message) int {
	for i := len(history) - 1; i >= 0; i-- {
		if history[i].Role == agent.RoleUser && history[i].Source == "" {
			return i
		}
	}
	return -1
}

// partsOf lists what could still be left out, oldest first. The latest prompt and what was said and answered never are.
func (c *Client) partsOf(history []agent.Message, withheld []string) (images, texts []part) {
	lastReply, prompt := -1, latestPrompt(history)
	for i := range history {
		if history[i].Role == agent.RoleAssistant {
			lastReply = i
		}
	}
	for i, m := range history {
		add := func(parts []part, content []byte) []part {
			if mark := c.mark(content); len(content) > 0 && !slices.Contains(withheld, mark) {
				return append(parts, part{mark, len(content), i > lastReply})
			}
			return parts
		}
		for _, image := range m.Images {
			images = add(images, image.Data)
		}
		if m.Role == agent.RoleTool || i > lastReply && i != prompt {
			texts = add(texts, []byte(m.Text))
		}
	}
	return images, texts
}

// omissions returns what to try leaving out after f, the smallest loss first.
func omissions(f *failure, images, texts []part) (all []omission) {
	try := func(what error, sets ...[]part) {
		for _, parts := range sets {
			if len(parts) > 0 {
				all = append(all, omission{parts, what})
			}
		}
	}
	someImages, olderImages := notice.New("images"), notice.New("older images")
	text, results := notice.New("the refused text"), notice.New("earlier results")
	older := slices.DeleteFunc(slices.Clone(texts), func(p part) bool { return p.unanswered })
	switch {
	case f.tooManyBytes() || f.tooManyImages():
		try(olderImages, images[:len(images)/2], images[:max(len(images)-1, 0)])
		if sizeOf(images) > sizeOf(texts) || f.tooManyImages() {
			try(someImages, images)
		}
	case f.filtered():
		try(text, suspects(texts)...)
		try(someImages, suspects(images)...)
		try(results, texts[len(texts)/2:], texts)
	case f.aboutImages():
		try(someImages, suspects(images)...)
		try(someImages, extremes(images)...)
		try(someImages, images)
	case f.badRequest():
		try(someImages, suspects(images)...)
		try(someImages, images)
		if sizeOf(older) > bulky { // it may be an overflow in words of the server's own
			try(results, older[:len(older)/2], older)
		}
		try(text, suspects(texts)...)
	}
	return all
}

// suspects returns each of the parts that the server has not yet taken, newest first, and then all of them.
func suspects(parts []part) (sets [][]part) {
	fresh := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !p.unanswered })
	for i := len(fresh) - 1; i >= 0 && len(sets) < maxSuspects; i-- {
		sets = append(sets, fresh[i:i+1])
	}
	return append(sets, fresh)
}

// extremes returns the smallest part and the largest, which are the likeliest to be outside a server's limits.
func extremes(parts []part) [][]part {
	if len(parts) == 0 {
		return nil
	}
	bySize := func(a, b part) int { return cmp.Compare(a.size, b.size) }
	return [][]part{{slices.MinFunc(parts, bySize)}, {slices.MaxFunc(parts, bySize)}}
}

func sizeOf(parts []part) (n int) {
	for _, p := range parts {
		n += p.size
	}
	return n
}
