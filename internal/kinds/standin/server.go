package standin

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/journey/journey/internal/base/paths"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/base/shellword"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/host/process"
	"github.com/journey/journey/internal/kinds/stub"
)

// MaxOutput is how much of one call's output is recorded.
const MaxOutput = 8 << 20

// server answers the stand-ins of one box.
type server struct {
	bin      string // empty until the stand-ins are installed
	programs map[string]program
	redirect rewrite.Rewriter // from the path of each program to its stand-in

	mu       sync.Mutex // guards the fields below, and the recorded calls
	files    watcher
	order    Order
	counts   map[ID]int            // the calls so far, by an ID with no N
	countsAt map[string]map[ID]int // what counts was when each step first began
	callers  map[int]uint64        // the start time of each process that has been the product
	report   Report
	err      error
}

func serverOf(b *box.Box) *server {
	return box.State(b, "stand-in", func() *server { return &server{} })
}

// install makes a stand-in for each program, and serves them until the box closes.
func (s *server) install(b *box.Box, programs map[string]program, files watcher) error {
	dir, err := b.PrivateDir("in")
	if err != nil {
		return err
	}
	bin := filepath.Join(dir, binDirName)
	if err := os.MkdirAll(bin, 0o700); err != nil {
		return err
	}
	for name, p := range programs {
		if err := stub.Link(b.Self, dir, filepath.Join(bin, name)); err != nil {
			return err
		}
		s.redirect.Path(p.path, filepath.Join(bin, name))
		for _, folder := range []string{b.Stage, b.RepoRoot} { // A script has these in quotes if they hold a space.
			if rest, inside := paths.Below(folder, p.path); inside {
				s.redirect.Text(shellword.Quote(folder)+"/"+rest+" ", shellword.Quote(bin)+"/"+name+" ")
			}
		}
	}
	listener, err := net.Listen("unix", filepath.Join(dir, socketName))
	if err != nil {
		return err
	}
	s.bin, s.programs, s.files = bin, programs, files
	s.counts, s.countsAt, s.callers = map[ID]int{}, map[string]map[ID]int{}, map[int]uint64{}
	b.OnClose(func(context.Context) { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go s.serve(conn)
		}
	}()
	return nil
}

func (s *server) setOrder(o Order) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.order = o
	if earlier, isRetry := s.countsAt[o.Step]; isRetry {
		s.counts = maps.Clone(earlier)
	} else if o.Step != "" {
		s.countsAt[o.Step] = maps.Clone(s.counts)
	}
}

// serve handles one call. A stand-in that goes away was killed, which leaves its call marked as stopped.
func (s *server) serve(conn net.Conn) {
	defer conn.Close()
	decoder := gob.NewDecoder(conn)
	var g greeting
	if decoder.Decode(&g) != nil {
		return
	}
	a, rec := s.begin(g)
	if gob.NewEncoder(conn).Encode(a) != nil {
		return
	}
	for {
		var e event
		if decoder.Decode(&e) != nil {
			return
		}
		if rec != nil {
			s.note(rec, e)
		}
		if e.Ended {
			return
		}
	}
}

// recording is a call that is being recorded.
type recording struct {
	*Call
	began     time.Time
	before    mark
	outputs   []fileID
	size      int
	signalled bool
}

// begin decides what to do with a call. It returns a recording if that is to record it.
func (s *server) begin(g greeting) (answer, *recording) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.programs[g.Argv[0]]
	a := answer{Path: p.path}
	if !p.isProduct(g.Argv[1:]) || s.isInsideCall(g.PID) {
		return a, nil
	}
	if caller, found := process.Inspect(g.PID); found {
		s.callers[g.PID] = caller.Start
	}
	env := envMap(g.Env)
	test, isFixture := testOf(env)
	if s.order.Step == "" || isFixture && s.files.onHost {
		return a, nil
	}
	maps.DeleteFunc(env, func(_, value string) bool { return !filepath.IsAbs(value) })
	call := &Call{ID: ID{Test: test, Shape: shapeOf(g.Argv)}, Step: s.order.Step, Argv: g.Argv, Dir: g.Dir, Paths: env, Terminal: g.Terminal}
	s.counts[call.ID], call.N = s.counts[call.ID]+1, s.counts[call.ID]

	target := slices.IndexFunc(s.order.Targets, func(c *Call) bool { return c.ID == call.ID })
	if target < 0 && len(s.order.Targets) > 0 {
		return a, nil
	}
	a.Mode = s.order.Mode
	if a.Mode == Record {
		return a, s.record(call, g.Outputs)
	}
	s.report.Lied = s.report.Lied || a.Mode != Real
	if target >= 0 {
		a.Recorded = s.order.Targets[target].adaptedTo(call, s.order.Replace)
	}
	return a, nil
}

// isInsideCall reports whether a process is, or was started by, one that has been the product.
func (s *server) isInsideCall(pid int) bool {
	for pid > 1 && pid != os.Getpid() {
		info, found := process.Inspect(pid)
		if !found {
			return false
		}
		if start, isCaller := s.callers[pid]; isCaller && start == info.Start {
			return true
		}
		pid = info.Parent
	}
	return false
}

// record adds a call to the report. It replaces that of an earlier try, which may have done the work.
func (s *server) record(call *Call, outputs []fileID) *recording {
	call.Stopped = true
	if earlier := slices.IndexFunc(s.report.Calls, func(c *Call) bool { return c.ID == call.ID }); earlier >= 0 {
		call.Changes = s.report.Calls[earlier].Changes
		s.report.Calls[earlier] = call
	} else {
		s.report.Calls = append(s.report.Calls, call)
	}
	before := s.files.mark(call)
	return &recording{Call: call, began: time.Now(), before: before, outputs: outputs}
}

func (s *server) note(rec *recording, e event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case e.Chunk != nil:
		rec.add(*e.Chunk)
	case e.Signalled:
		rec.signalled = true
	case e.Ended:
		rec.Code, rec.InputSize, rec.Duration, rec.Stopped = e.Code, e.InputSize, time.Since(rec.began), rec.signalled
		changes, err := rec.before.changes(rec.outputs)
		s.err = cmp.Or(s.err, err)
		if len(changes) > 0 {
			rec.Changes = changes
		}
	}
}

func (rec *recording) add(chunk Chunk) {
	rec.Prints = rec.Prints || CanGarble(chunk.Data)
	rec.size += len(chunk.Data)
	last := len(rec.Output) - 1
	switch {
	case rec.size > MaxOutput:
		rec.TooLong, rec.Output = true, nil
	case last >= 0 && !rec.Terminal && rec.Output[last].Stderr == chunk.Stderr: // A path may span the two.
		rec.Output[last].Data = append(rec.Output[last].Data, chunk.Data...)
	default:
		rec.Output = append(rec.Output, chunk)
	}
}

// result returns a copy of the report, since calls may still run.
func (s *server) result() (Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	out := Report{Lied: s.report.Lied}
	for _, call := range s.report.Calls {
		copied := *call
		copied.Output = slices.Clone(call.Output)
		out.Calls = append(out.Calls, &copied)
	}
	if s.err != nil {
		return out, errors.Join(errors.New("cannot tell which files the product changed"), s.err)
	}
	return out, nil
}

// minReplaced is the length of the shortest text that is replaced in a recorded output. A shorter one would be found where it is not meant.
const minReplaced = 4

// adaptedTo returns a recorded call with the arguments and paths of the present one in its output.
func (c *Call) adaptedTo(now *Call, more map[string]string) *Call {
	var rewriter rewrite.Rewriter
	replace := func(from, to string) {
		if len(from) >= minReplaced && to != "" && from != to {
			rewriter.Text(from, to)
		}
	}
	for _, from := range slices.Sorted(maps.Keys(more)) {
		replace(from, more[from])
	}
	for i, arg := range c.Argv { // Both have the same shape.
		replace(arg, now.Argv[i])
	}
	replace(c.Dir, now.Dir)
	for _, name := range slices.Sorted(maps.Keys(c.Paths)) {
		replace(c.Paths[name], now.Paths[name])
	}
	adapted := *c
	adapted.Output = slices.Clone(c.Output)
	for i, chunk := range c.Output {
		adapted.Output[i].Data = []byte(rewriter.String(string(chunk.Data)))
	}
	return &adapted
}

func envMap(environ []string) map[string]string {
	env := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}
