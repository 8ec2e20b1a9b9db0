package terminal

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/journey/journey/internal/host/process"
)

var errGone = errors.New("tmux has closed the terminal")

// client is a tmux client in control mode. tmux answers each command with a block
// between %begin and %end, and reports the program's output, in order, between blocks.
type client struct {
	process  *process.Process
	commands *os.File
	blocks   chan block
	done     chan struct{}
}

// block is tmux's answer to one command.
type block struct {
	lines  []string
	failed bool
	at     position
}

// reply holds the output lines of each command in a list, and the position of the program's output when they
// ran.
type reply struct {
	blocks [][]string
	at     position
}

// startClient starts a control-mode client that runs command, and sends the program's output to output.
func startClient(s *Server, output *stream, command ...string) (*client, error) {
	stdin, commands, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	answers, stdout, err := os.Pipe()
	if err != nil {
		commands.Close()
		return nil, err
	}
	c := &client{commands: commands, blocks: make(chan block, 64), done: make(chan struct{})}
	c.process, err = s.tmux(stdin, stdout, append([]string{"-N", "-C"}, command...)...)
	stdout.Close()
	go c.read(answers, output)
	if err == nil {
		_, err = c.await(1)
	}
	if err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// read handles tmux's messages until the client exits.
func (c *client) read(answers *os.File, output *stream) {
	defer close(c.done)
	defer answers.Close()
	reader := bufio.NewReaderSize(answers, 64<<10)
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return
		}
		kind, rest, _ := bytes.Cut(line[:len(line)-1], []byte(" "))
		switch string(kind) {
		case "%output":
			_, escaped, _ := bytes.Cut(rest, []byte(" "))
			output.write(unescape(escaped))
		case "%begin":
			b, err := readBlock(reader, string(rest))
			if err != nil {
				return
			}
			b.at = output.position()
			c.blocks <- b
		case "%exit":
			return
		}
	}
}

// readBlock reads up to the %end or %error line that repeats the id from %begin.
func readBlock(reader *bufio.Reader, id string) (b block, err error) {
	succeeded, failed := "%end "+id, "%error "+id
	for {
		line, err := reader.ReadString('\n')
		if err != nil {
			return b, err
		}
		line = line[:len(line)-1]
		if line == succeeded || line == failed {
			b.failed = line == failed
			return b, nil
		}
		b.lines = append(b.lines, line)
	}
}

// run sends commands as one list, which tmux runs without reading the program in between.
func (c *client) run(commands ...string) (reply, error) {
	if _, err := io.WriteString(c.commands, strings.Join(commands, " ; ")+"\n"); err != nil {
		return reply{}, errGone
	}
	return c.await(len(commands))
}

// await collects the answers to count commands.
func (c *client) await(count int) (r reply, err error) {
	timeout := time.NewTimer(tmuxTimeout)
	defer timeout.Stop()
	for len(r.blocks) < count {
		var b block
		select {
		case b = <-c.blocks:
		case <-c.done:
			if len(c.blocks) == 0 {
				return r, errGone
			}
			b = <-c.blocks
		case <-timeout.C:
			c.commands.Close() // later answers would belong to the wrong command
			return r, fmt.Errorf("tmux has not answered for %v", tmuxTimeout)
		}
		if b.failed {
			return r, errors.New("tmux: " + strings.Join(b.lines, "; "))
		}
		r.blocks = append(r.blocks, b.lines)
		r.at = b.at
	}
	return r, nil
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func (c *client) close() {
	c.commands.Close()
	if c.process != nil {
		c.process.End()
	}
}

// quote returns text as one argument of a tmux command, with every byte escaped in octal.
func quote(text string) string {
	quoted := []byte{'"'}
	for _, c := range []byte(text) {
		quoted = append(quoted, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
	}
	return string(append(quoted, '"'))
}

// unescape decodes, in place, the \ooo escapes that tmux writes for control characters and backslashes.
func unescape(escaped []byte) []byte {
	plain := escaped[:0]
	for i := 0; i < len(escaped); i++ {
		c := escaped[i]
		if c == '\\' && i+3 < len(escaped) {
			c = (escaped[i+1]-'0')<<6 | (escaped[i+2]-'0')<<3 | (escaped[i+3] - '0')
			i += 3
		}
		plain = append(plain, c)
	}
	return plain
}
