package model

import (
	"fmt"
	"slices"
	"strings"
)

// Conversation returns what was said so far. Each entry has a speaker and a text.
func (s *Server) Conversation() ([]map[string]any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.conversation), nil
}

// converse adds what is new in a request to the conversation, and then its answer. c is nil if the request was refused.
func (s *Server) converse(req *request, c *choice) {
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(speaker, text string) {
		s.conversation = append(s.conversation, object{"speaker": speaker, "text": text})
	}
	if (c == nil || !c.isAside) && !s.continuesAnswer(req) {
		for _, m := range req.unanswered() {
			add(m.role, m.text)
		}
	}
	if c == nil {
		add("model", "(refuses the request)")
		return
	}
	if c.reply == nil {
		add(c.label, strings.TrimSpace(fmt.Sprintf("(status %d) %s", c.answer.Status, c.answer.text())))
		return
	}
	if c.reply.think != "" {
		add(c.label, "(thinks) "+c.reply.think)
	}
	if c.reply.hasText() {
		add(c.label, c.reply.say)
	}
	for _, call := range c.reply.calls {
		add(c.label, "(calls) "+call.name+" "+call.args)
	}
	if c.answer.Then != "" {
		add(c.label, "("+c.answer.Then+"s)")
	}
}

// continuesAnswer reports whether a request ends in the last thing that was said, and so has nothing new. The caller holds s.mu.
func (s *Server) continuesAnswer(req *request) bool {
	if len(req.messages) == 0 || len(s.conversation) == 0 {
		return false
	}
	last := req.messages[len(req.messages)-1]
	return last.role == roleAssistant && s.conversation[len(s.conversation)-1]["text"] == last.text
}
