package words

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/cairn/cairn/agent/notice"
)

// Error translates a [notice.Message] by its id, and so the messages that it holds. Its other arguments, such as names, stay as they are.
func Error(err error) string {
	if current.Messages == nil {
		return err.Error()
	}
	if message, isData := err.(*notice.Message); isData { //nolint:errorlint // one further in is only a part of the text
		return fill(message)
	}
	if inner, holdsData := errors.AsType[*notice.Message](err); holdsData {
		if before, after, found := strings.Cut(err.Error(), inner.Error()); found {
			return Message(before) + fill(inner) + Message(after)
		}
	}
	return Message(err.Error())
}

func fill(message *notice.Message) string {
	verbs := regexp.MustCompile(verb)
	var args []any
	for i, verb := range verbs.FindAllString(message.ID, len(message.Args)) {
		if cause, isError := message.Args[i].(error); isError {
			args = append(args, fmt.Sprintf(strings.Replace(verb, "w", "s", 1), Error(cause)))
		} else {
			args = append(args, fmt.Sprintf(verb, message.Args[i]))
		}
	}
	return fmt.Sprintf(cmp.Or(current.Messages[message.ID], verbs.ReplaceAllString(message.ID, "%s")), args...)
}
