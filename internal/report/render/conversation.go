package render

import (
	"fmt"
	"strings"

	"github.com/journey/journey/internal/report"
)

// conversationFields returns a field for each of a row's conversations, with the speakers in a column.
func conversationFields(row *report.Row) fields {
	var f fields
	for _, conversation := range row.Conversations {
		width := 0
		for _, message := range conversation.Messages {
			width = max(width, len(message.Speaker))
		}
		var lines []string
		for _, message := range conversation.Messages {
			speaker := message.Speaker
			for line := range strings.SplitSeq(strings.TrimSuffix(message.Text, "\n"), "\n") {
				lines = append(lines, fmt.Sprintf("%-*s  %s", width, speaker, line))
				speaker = ""
			}
		}
		f.addKind("model "+conversation.Step, strings.Join(lines, "\n"), outputField)
	}
	return f
}
