package model

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cairn/cairn/agent"
)

// refusing answers with refusal for as long as a request is bad.
func refusing(bad func(body string) bool, refusal http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); bad(string(body)) {
			refusal(w, r)
		} else {
			fine(w, r)
		}
	}
}

func holds(text string) func(string) bool {
	return func(body string) bool { return strings.Contains(body, text) }
}

func imageOf(content string) (agent.Image, string) {
	return agent.Image{MIME: "image/png", Data: []byte(content)}, base64.StdEncoding.EncodeToString([]byte(content))
}

func TestOnlyTheRefusedImageIsLeftOutAndStaysOutAfterAResume(t *testing.T) {
	icon, iconData := imageOf("a tiny icon")
	shot, shotData := imageOf("a large screenshot")
	for _, words := range []string{"The image must be larger than 10", "参数非法"} {
		s := serve(t, refusing(holds(iconData), refuse(400, words)))
		history := []agent.Message{user("Look."), calling("a", "b"), result("a", icon), result("b", shot)}
		o := ask(t, s.open(t, "test:m"), history...)
		wantAll(t, s.last(), shotData, "left out")
		wantAll(t, fmt.Sprint(o.notices), "leaves out images", words)
		wantNone(t, s.last(), "Noted.")
		sent := len(s.requests())
		history = resumed(t, append(history, o.Message, user("Go on."))...)
		if o := ask(t, s.open(t, "test:m"), history...); o.err != nil || len(s.requests()) != sent+1 {
			t.Errorf("%s: %d more requests: %v", words, len(s.requests())-sent, o.err)
		}
		ask(t, s.open(t, "test:other"), history...)
		wantAll(t, s.requests()[sent+1], iconData)
	}
}

func TestTooManyBytesCostTheOlderImagesAndNotTheWindow(t *testing.T) {
	old, oldData := imageOf("the first picture")
	newest, newestData := imageOf("the last picture")
	s := serve(t, refusing(holds(oldData), refuse(413, "Request exceeds the maximum size")))
	if o := ask(t, s.open(t, "test:m"), user("Look."), calling("a"), result("a", old), calling("b"), result("b", newest)); o.err != nil {
		t.Fatal(o.err)
	}
	wantAll(t, s.last(), newestData)
}

func TestAFilterInAnyWordsCostsOnlyTheTextThatItRefuses(t *testing.T) {
	for _, words := range []string{"DataInspectionFailed", "请求被拒绝"} {
		s := serve(t, refusing(holds("result of a"), refuse(400, words)))
		if o := ask(t, s.open(t, "test:m"), user("Read."), calling("z"), result("z"), calling("a", "b"), result("a"), result("b")); o.err != nil {
			t.Fatal(o.err)
		}
		wantAll(t, s.last(), "result of z", "result of b")
	}
	c := serve(t, refusing(holds("zebra"), refuse(400, "Content Exists Risk"))).open(t, "test:m")
	wantAll(t, fmt.Sprint(ask(t, c, user("zebra")).err), "content filter", "rewind")
	wantAll(t, ask(t, c, user("zebra"), user("Leave that.")).Text, "Fine.")
}

func TestAnOverflowInUnknownWordsCostsOldResults(t *testing.T) {
	s := serve(t, refusing(func(body string) bool { return len(body) > 50_000 }, refuse(400, "E4017")))
	history := []agent.Message{user("Read.")}
	for _, id := range []string{"a", "b", "c"} {
		history = append(history, calling(id), agent.Message{Role: agent.RoleTool, CallID: id, Text: strings.Repeat(id, 20_000)})
	}
	wantAll(t, ask(t, s.open(t, "test:m"), history...).Text, "Fine.")
	wantAll(t, s.last(), "bbbb", "cccc")
}

func TestARemedyThatDidNotHelpOrHelpedByChanceIsNotKept(t *testing.T) {
	history := []agent.Message{user("Read."), calling("a"), result("a"), user("Go on.")}
	s := serve(t, refuse(400, "bad request"), fine)
	c := s.open(t, "test:m")
	ask(t, c, history...)
	ask(t, c, history...)
	wantNone(t, s.last(), "Noted.")

	s = serve(t, refusing(func(body string) bool { return !strings.Contains(body, "Noted.") }, refuse(400, "bad role, see stream_options 17")))
	c = s.open(t, "test:m")
	ask(t, c, history...)
	ask(t, c, history...)
	wantAll(t, s.last(), "Noted.", "stream_options")
}

func TestWhatMakesAModelUnavailable(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"resets 2026-12-29T10:00:00Z": raw(429, `{"error":{"code":"1308","message":"已达到 5 小时的使用上限。您的限额将在 2026-12-29 18:00:00 重置。"}}`),
		"does not include":            raw(429, `{"error":{"code":"1311","message":"no"}}`),
		"out of credit":               refuse(402, "no"),
		"Try again later":             refuse(503, "no"),
	} {
		down, is := errors.AsType[*agent.UnavailableError](ask(t, serve(t, handler).open(t, "test:m")).err)
		if !is || down.Resets != strings.HasPrefix(want, "resets") {
			t.Fatalf("%s: got %+v", want, down)
		}
		wantAll(t, down.Error()+" resets "+down.At.UTC().Format(time.RFC3339), want)
	}
	for _, handler := range []http.HandlerFunc{refuse(401, "no"), refuse(400, "no"), refuse(403, "Country, region, or territory not supported")} {
		if err := ask(t, serve(t, handler).open(t, "test:m")).err; err == nil || errors.As(err, new(*agent.UnavailableError)) {
			t.Errorf("got %#v", err)
		}
	}
}

func TestClaudesNotesAreShownAndFoundToolsDeferred(t *testing.T) {
	s := serve(t, raw(200, data(`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","signature":"s"}}`,
		`{"type":"content_block_delta","index":0,"delta":{"thinking":"Searching."}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"read"}}`, `{"type":"message_stop"}`)))
	c := s.open(t, "anthropic:claude-opus-5-6")
	c.habits.Or(uint64(anthropicHeaders))
	c.habits.Or(uint64(c.habitsHere()))
	o := ask(t, c)
	found := result("a")
	found.Metadata = map[string]any{agent.FoundKey: "late gone"}
	send(t, c, agent.Request{Messages: resumed(t, user("Hi"), o.Message, found), Tools: []agent.Tool{{Name: "read"}, {Name: "late"}}})
	wantAll(t, s.last(), `"display":"updates"`, `"content":[{"tool_name":"late","type":"tool_reference"}]`)
	if o.shown != "Searching." || strings.Count(s.last(), "Searching.") != 1 || strings.Count(s.last(), "defer_loading") != 1 {
		t.Errorf("showed %q, and sent %s", o.shown, s.last())
	}
}

func TestWindowsAndPricesOfTodaysModels(t *testing.T) {
	s := serve(t, raw(200, data(delta(`"content":"x"`), `{"usage":{"prompt_tokens":9,"cost":0.5,"is_byok":true,"cost_details":{"upstream_inference_cost":2}}}`, "[DONE]")))
	for name, want := range map[string]string{"openai:gpt-6.2-sol": "272000 [low", "glm-coding:glm-5.9": "1000000 [low high max]", "qwen-token-plan:qwen4-max": "1000000 [none"} {
		c := s.open(t, name)
		wantAll(t, fmt.Sprint(c.Window(), c.Efforts()), want)
	}
	if cost := ask(t, s.open(t, "openrouter:m")).Usage.Cost; cost != 2.5 {
		t.Errorf("cost %v", cost)
	}
	send(t, s.open(t, "glm:glm-5.4"), work(user("Hi")))
	wantAll(t, s.last(), `"tool_stream":true`, `"clear_thinking":false`)
}

func TestResponsesItemsGoBackAsTheyCame(t *testing.T) {
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	s := serve(t, raw(200, data(done(`{"type":"reasoning","encrypted_content":"r1"}`), done(`{"type":"message","phase":"commentary","content":[{"text":"看。"}]}`),
		`{"type":"response.output_item.added","item":{"type":"function_call","id":"i","call_id":"a","name":"read"}}`,
		"{\"type\":\"response.function_call_arguments.done\",\ndata: \"item_id\":\"i\",\"arguments\":\"{\\\"n\\\":1}\"}",
		done(`{"type":"reasoning","encrypted_content":"r2"}`), done(`{"type":"message","phase":"final_answer","content":[{"text":"Done."}]}`), `{"type":"response.completed"}`)))
	c := s.open(t, "openai:gpt-6.2-sol")
	ask(t, c, resumed(t, user("Hi"), ask(t, c).Message, result("a"))...)
	rest := s.last()
	for _, part := range []string{`"summary":"auto"`, `"r1"`, `"看。"`, "commentary", `{\"n\":1}`, `"r2"`, `"Done."`, "final_answer"} {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%s is missing or out of order in %s", part, s.last())
		}
	}
}

func TestAModelWithoutSightCostsOneRefusalForEachLaterImage(t *testing.T) {
	s := serve(t, refusing(holds("image_url"), refuse(400, "参数非法")))
	c, history := s.open(t, "test:m"), []agent.Message{user("Look.")}
	var before int
	for _, id := range []string{"a", "b"} {
		image, _ := imageOf(id)
		history, before = append(history, calling(id), result(id, image)), len(s.requests())
		history = append(history, ask(t, c, history...).Message)
	}
	if sent := len(s.requests()) - before; sent != 2 {
		t.Errorf("the second image took %d requests", sent)
	}
}
