package model

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file tells from a failure's status and words what caused it.

var tooLong = lazily(`(?i)\b(input|prompt|conversation|total message)( (length|tokens?|token count|size))?( \(?[\d,]+\)?)?( is| was)? (too (long|large)|exceed)|` +
	`reduce the length of|(输入|上下文|提示词|[Pp]rompt|对话|请求内容)[^，。]{0,12}(过长|太长|超限|超过|超出)`)

// overflow reports whether the request exceeded the window, and the window if the server named it.
func (f *failure) overflow() (window int, overflows bool) {
	if f.kind != refused || f.status == http.StatusTooManyRequests || mentions(f.words, "rate limit", "rate_limit", "per minute") || f.allowedOutput() > 0 {
		return 0, false
	}
	if match := namedLimit().FindStringSubmatch(f.words); match != nil {
		window, _ = strconv.Atoi(strings.ReplaceAll(match[1], ",", ""))
	}
	return window, window > 0 || f.tooManyBytes() || f.status == http.StatusRequestEntityTooLarge || tooLong().MatchString(f.words) && !f.aboutImages() || mentions(f.words,
		"context length", "context_length", "context window", "context_window", "context size", "context_size", "too many tokens",
		"context limit", "prompt is too long", "prompt too long", "input is too long", "exceeds max length", "超长", "上下文长度")
}

func (f *failure) badRequest() bool {
	return f.status == http.StatusBadRequest || f.status == http.StatusUnprocessableEntity
}

// aboutRequest reports whether other content might be accepted. Local servers call a template's objection a 500.
func (f *failure) aboutRequest() bool {
	return f.kind == refused && !f.outOfCredit() && !f.quotaSpent() && !f.regionRefused() &&
		(f.badRequest() || slices.Contains([]int{0, http.StatusNotFound, http.StatusInternalServerError}, f.status))
}

// throttled recognises a limit by the minute, which DashScope reports in the words that OpenAI uses for an empty account.
func (f *failure) throttled() bool {
	return mentions(f.words, "#token-limit", "#rate-limit", "this minute", "per minute", "throttling.")
}

// outOfCredit includes GLM's code 1113, which a coding plan's key also gets at the address that bills by the token.
func (f *failure) outOfCredit() bool {
	return f.status == http.StatusPaymentRequired || f.code == "1113" || !f.throttled() && mentions(f.words,
		"insufficient_quota", "exceeded_current_quota", "insufficient balance", "credit balance", "arrearage", "余额不足", "欠费", "额度不足", "额度已用尽", "insufficient_user_quota",
		"balance is insufficient", "预扣费额度失败", "key limit exceeded", "budget_exceeded", "budget has been exceeded")
}

// quotaSpent recognises a subscription that has used up its hours, week or month. The codes are GLM's.
func (f *failure) quotaSpent() bool {
	return slices.Contains([]string{"1308", "1309", "1310"}, f.code) || mentions(f.words, "usage limit", "usage quota", "使用上限",
		"hour allocated quota", "week allocated quota", "month allocated quota", "accountquotaexceeded") ||
		f.status == http.StatusForbidden && mentions(f.words, "quota")
}

func (f *failure) clientRefused() bool {
	return mentions(f.words, "only available for coding agents", "access_terminated_error")
}

var unknownModel = lazily(`(?i)model_?not_?found|(unknown|invalid|unsupported|no such) model\b|supported (api )?model names|模型不存在|` +
	`\bmodel:? (\S+ )?(does not exist|not exist|(is |was )?not found|has been (retired|deprecated|decommissioned))|^model: \S+ \(not_found_error|not a valid model`)

func (f *failure) unknownModel() bool {
	return f.aboutRequest() && f.status != http.StatusInternalServerError && unknownModel().MatchString(f.words)
}

func (f *failure) lacksTools() bool {
	return mentions(f.words, noToolSigns...)
}

// retries returns how often it is worth trying again.
func (f *failure) retries() int {
	switch {
	case f.kind == fatal || f.kind == withheld || f.wait > maxWait || f.outOfCredit() || f.quotaSpent() || f.lacksTools() || f.outsidePlan() || f.filtered() || f.regionRefused():
		return 0
	case f.kind == unreachable || f.kind == unanswered:
		return doubtfulRetries
	case f.status == http.StatusTooManyRequests || f.status == 0 && f.throttled():
		return throttledRetries
	case f.kind == dropped || f.status == http.StatusRequestTimeout || f.status == http.StatusConflict ||
		f.status >= http.StatusInternalServerError && f.status != http.StatusNotImplemented:
		return transientRetries
	case f.status == 0 && mentions(f.words, "overload", "rate limit", "rate_limit", "too many", "timeout", "timed out", "try again",
		"unavailable", "server_error", "server error", "internal", "temporar", "upstream", "connect", "network", "busy", "capacity",
		"gateway", "api_error", "繁忙", "稍后", "超时"):
		return transientRetries
	}
	return 0
}

// outsidePlan recognises a model that the subscription does not include, which GLM reports as a 429.
func (f *failure) outsidePlan() bool {
	return f.code == "1311" || mentions(f.words, "套餐暂未开放", "plan does not include", "plan does not yet include", "not included in your plan")
}

func (f *failure) regionRefused() bool {
	return mentions(f.words, "unsupported_country", "region, or territory", "location is not supported", "in your region", "in your country",
		"unsupported countries", "request not allowed", "所在地区", "地区不支持")
}

// aboutKey is false for a 403 that gives another reason.
func (f *failure) aboutKey() bool {
	return f.status == http.StatusUnauthorized || f.status == http.StatusForbidden &&
		(f.words == "" || mentions(f.words, "key", "token", "auth", "credential", "令牌", "密钥", "鉴权"))
}

// filtered recognises a content filter's refusal of the request. The code is GLM's.
func (f *failure) filtered() bool {
	return f.kind == refused && f.status != http.StatusTooManyRequests && (f.code == "1301" || f.status == http.StatusUnavailableForLegalReasons ||
		mentions(f.words, "datainspectionfailed", "data_inspection_failed", "content_filter", "content filter", "content management policy",
			"content_policy", "content exists risk", "high risk", "inappropriate content", "flagged", "sensitive_words", "sensitivecontent",
			"sensitive words", "new_sensitive", "敏感", "不安全", "违规"))
}

// tooManyBytes is a limit on the request's size that says nothing of its tokens.
func (f *failure) tooManyBytes() bool {
	return f.kind == refused && !mentions(f.words, "token", "context") &&
		(f.status == http.StatusRequestEntityTooLarge || mentions(f.words, "request_too_large", "max bytes to request body", "payload size exceeds"))
}

func (f *failure) aboutImages() bool {
	return mentions(f.words, "image", "vision", "multimodal", "multi-modal", "图片", "图像")
}

func (f *failure) tooManyImages() bool {
	return f.aboutImages() && mentions(f.words, "many", "image(s)", "number of", "images per", "images in", "数量")
}

var resetDate = lazily(`(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d:\d\d)(?:\.\d+)? ?(Z|UTC|[+-]\d\d:?\d\d)?`)

// resetTime returns when the server says that it will take requests again, or zero.
func (f *failure) resetTime() time.Time {
	if f.wait > 0 {
		return time.Now().Add(f.wait)
	}
	match := resetDate().FindStringSubmatch(f.words)
	if match == nil {
		return time.Time{}
	}
	// The plans that name no zone are China's.
	zone := strings.NewReplacer("UTC", "Z", ":", "").Replace(cmp.Or(match[3], "+0800"))
	at, _ := time.Parse("2006-01-0215:04:05Z0700", match[1]+match[2]+zone) // what is no date is zero
	return at
}
