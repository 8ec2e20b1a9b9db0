package report

// Conversation is what an agent and one model step said to each other.
type Conversation struct {
	Step     string    `json:"step"` // the model step's id
	Messages []Message `json:"messages"`
}

// Message is one part of a conversation. A long text is shortened in the middle.
type Message struct {
	// Speaker is user or tool for what the agent sent. For an answer it says which one, as in "turn 2" or "aside 1".
	Speaker string `json:"speaker"`
	Text    string `json:"text"`
}
