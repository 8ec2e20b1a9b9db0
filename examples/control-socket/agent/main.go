// Agent is a small coding agent that is driven over a Unix socket, one JSON object a line.
//
// A client sends message, interrupt, approve, deny and answer. The agent sends
// turn_started, text, approval_requested, question, tool_done and turn_ended.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"log"
	"net"
	"os"
	"sync"
)

// event is a line of the control socket, or a piece of the model's answer.
type event struct {
	Type    string `json:"type"`
	ID      int    `json:"id,omitempty"`
	Text    string `json:"text,omitempty"`
	Path    string `json:"path,omitempty"`
	Outcome string `json:"outcome,omitempty"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type agent struct {
	model, state string
	conversation []message
	commands     chan event
	asked        int

	mu     sync.Mutex
	client net.Conn // the latest
}

func main() {
	a := &agent{commands: make(chan event)}
	socket := flag.String("socket", "agent.sock", "where to listen")
	flag.StringVar(&a.model, "model", "", "the URL of the model's API")
	flag.StringVar(&a.state, "state", "conversation.json", "where the conversation is kept")
	flag.Parse()

	saved, err := os.ReadFile(a.state)
	if err == nil {
		err = json.Unmarshal(saved, &a.conversation)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		log.Fatal(err)
	}
	os.Remove(*socket)
	listener, err := net.Listen("unix", *socket)
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("listening, with %d earlier messages", len(a.conversation))
	go a.accept(listener)
	for command := range a.commands {
		if command.Type == "message" {
			a.emit(event{Type: "turn_started"})
			a.emit(a.turn(command.Text))
		}
	}
}

func (a *agent) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		a.mu.Lock()
		a.client = conn
		a.mu.Unlock()
		go func() {
			defer conn.Close()
			for decoder := json.NewDecoder(conn); ; {
				var command event
				if decoder.Decode(&command) != nil {
					return
				}
				a.commands <- command
			}
		}()
	}
}

func (a *agent) emit(e event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := json.NewEncoder(a.client).Encode(e); err != nil {
		log.Print(err)
	}
}

func (a *agent) remember(role, content string) {
	a.conversation = append(a.conversation, message{role, content})
	data, _ := json.Marshal(a.conversation)
	if err := os.WriteFile(a.state, data, 0o600); err != nil {
		log.Fatal(err)
	}
}
