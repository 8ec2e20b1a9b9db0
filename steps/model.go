package steps

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/base/rewrite"
	"github.com/journey/journey/internal/base/warning"
	"github.com/journey/journey/internal/host/box"
	"github.com/journey/journey/internal/kinds/model"
	"github.com/journey/journey/internal/lang/keys"
)

// modelStep starts a language model's API that answers from a script, for the rest of the row.
type modelStep struct {
	Turns    []model.Turn   `toml:"turns" help:"The requests that must come, in order, each with its answer. An empty list requires that none comes."`
	Aside    []model.Aside  `toml:"aside" help:"Answers to side requests, such as for a title, that use up no turn. The first that matches a request answers it."`
	Models   []string       `toml:"models" help:"The models to list. Default one, named scripted."`
	Cassette string         `toml:"cassette" help:"Replays cassettes/NAME.toml, in place of turns."`
	Upstream string         `toml:"upstream" help:"The base URL of the real provider that --update-cassettes records from."`
	Scrub    []cassetteRule `toml:"scrub" help:"Patterns to replace before comparing, for text that varies between runs. Set them before you record. Box paths, ports and the nonce are scrubbed already."`

	// The engine sets these through InsertCassette.
	CassetteText []byte            `toml:"-"`
	Records      bool              `toml:"-"`
	Volatile     map[string]string `toml:"-"`
}

// cassetteRule replaces text that differs from run to run, before a request is recorded or compared.
type cassetteRule struct {
	Match string `toml:"match" as:"regexp" required:"true" help:"A regular expression."`
	With  string `toml:"with" help:"What replaces each match. ${1} is its first group, and $$ a dollar sign."`
}

func (s *modelStep) Validate() error {
	var errs []error
	switch {
	case s.Cassette != "" && s.Turns != nil:
		errs = append(errs, keys.Invalid("cassette", "give turns or cassette, not both"))
	case s.Cassette == "" && s.Upstream != "":
		errs = append(errs, keys.Invalid("upstream", `upstream is only used to record: add cassette = "NAME"`))
	case s.Cassette == "" && s.Scrub != nil:
		errs = append(errs, keys.Invalid("scrub", `scrub is only used with a cassette: add cassette = "NAME"`))
	case s.Cassette == "" && s.Turns == nil && len(s.Aside) == 0:
		errs = append(errs, keys.Invalid("", "a model needs turns, aside or cassette: to require that it is never asked, write turns = []"))
	}
	if _, _, err := s.CassetteFile(); err != nil {
		errs = append(errs, keys.Invalid("cassette", "%v", err))
	}
	if err := model.CheckUpstream(s.Upstream); err != nil && s.Upstream != "" && !strings.Contains(s.Upstream, "{") {
		errs = append(errs, keys.Invalid("upstream", "%v", err))
	}
	if s.Models != nil && (len(s.Models) == 0 || slices.Contains(s.Models, "")) {
		errs = append(errs, keys.Invalid("models", "models needs the name of each model to list"))
	}
	for i, turn := range s.Turns {
		table := "turns." + strconv.Itoa(i)
		if turn.Expect != nil && len(turn.Expect) == 0 {
			errs = append(errs, keys.Invalid(table+".expect", "expect is empty, and checks nothing: add an expression, or leave it out"))
		}
		errs = append(errs, turn.Validate(table))
	}
	for i, aside := range s.Aside {
		errs = append(errs, aside.Validate("aside."+strconv.Itoa(i)))
	}
	return errors.Join(errs...)
}

// Warnings finds a scrub that leaves nothing to compare.
func (s *modelStep) Warnings() (all []warning.Warning) {
	for i, rule := range s.Scrub {
		if rewrite.ErasesEverything(rule.Match, rule.With) {
			w := warning.New(warning.AlwaysTrue, "the scrub %q replaces any text, so the cassette cannot tell one request from another: match only what differs from run to run", rule.Match)
			all = append(all, w.At("scrub."+strconv.Itoa(i)+".match"))
		}
	}
	return all
}

// RecordsRequests lets requests("ID") name this step.
func (*modelStep) RecordsRequests() {}

func (*modelStep) Collects() (stdout, stderr bool) { return true, false }

// RequestFields returns what expressions can read of its requests, besides what a mock's have.
func (*modelStep) RequestFields() []string { return model.RequestFields() }

// CassetteFile returns the cassette's path in the catalogue, or "" if there is none, and reports whether the step can record it.
func (s *modelStep) CassetteFile() (file string, canRecord bool, err error) {
	if s.Cassette == "" {
		return "", false, nil
	}
	if !filepath.IsLocal(s.Cassette) || path.Clean(s.Cassette) != s.Cassette || s.Cassette == "." {
		return "", false, fmt.Errorf(`%q is not the name of a file under cassettes/: give a relative path without ".."`, s.Cassette)
	}
	return "cassettes/" + strings.TrimSuffix(s.Cassette, ".toml") + ".toml", s.Upstream != "", nil
}

// InsertCassette gives the step its cassette's text, or tells it to record. volatile has the values that differ between runs.
func (s *modelStep) InsertCassette(text []byte, records bool, volatile map[string]string) {
	s.CassetteText, s.Records, s.Volatile = text, records, volatile
}

func (s *modelStep) Reads() []string {
	if file, _, _ := s.CassetteFile(); file != "" {
		return []string{file}
	}
	return nil
}

// runningModel is a model's server. The box keeps it, so that a step that runs again adds to its script.
type runningModel struct {
	server      *model.Server
	port        int
	hasCassette bool
}

func (s *modelStep) Run(_ context.Context, c *call) (*result.Result, error) {
	turns, err := s.turns()
	if err != nil {
		return nil, err
	}
	running := box.State(c.Box, "model "+c.ID, func() *runningModel { return new(runningModel) })
	if running.server == nil {
		*running, err = s.serve(c)
	} else if running.hasCassette || s.Cassette != "" || s.Models != nil {
		err = errors.New("a model of this id is running, and can only be given more turns: give this step another id")
	}
	if err != nil {
		return nil, err
	}
	if err := running.server.Extend(turns, s.Aside, c.expressionEnv()); err != nil {
		return nil, err
	}
	url := "http://127.0.0.1:" + strconv.Itoa(running.port)
	pointAgentsAt(c.Box, url)
	res, err := jsonResult("model at "+url, map[string]any{"url": url, "port": running.port})
	res.RawJSON, res.Stdout = res.Stdout.Data, result.Text(url+"\n")
	// In a lab, the port is not the one that the row reserved for this id.
	res.Vars = map[string]any{"port." + c.ID: int64(running.port)}
	return res, err
}

// turns returns the step's own turns, or its cassette's.
func (s *modelStep) turns() ([]model.Turn, error) {
	file, _, err := s.CassetteFile()
	if file == "" || s.Records {
		return s.Turns, err
	}
	return model.ParseCassette(s.CassetteText, file)
}

// serve starts the server. It stops when the box closes.
func (s *modelStep) serve(c *call) (runningModel, error) {
	scrubber, err := s.scrubber(c.Box)
	if err != nil {
		return runningModel{}, err
	}
	config := model.Config{ID: c.ID, Models: s.Models}
	if s.Cassette != "" {
		config.Scrubber = scrubber
	}
	if s.Records {
		if err := model.CheckUpstream(s.Upstream); err != nil {
			return runningModel{}, err
		}
		config.Upstream = s.Upstream
	}
	port, err := c.Box.Port(c.ID)
	if err != nil {
		return runningModel{}, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return runningModel{}, fmt.Errorf("starting the model: %w", err)
	}
	server := model.Serve(listener, config)
	checkUntilClosed(c.Box, server, func() (failures, notices []string) { return endScript(c, server) })
	c.Box.Record("requests", c.ID, server.Requests)
	c.Box.Record("conversation", c.ID, server.Conversation)
	c.Box.Record("cassette", c.ID, func() ([]map[string]any, error) {
		text, err := server.Cassette()
		return []map[string]any{{"text": text}}, err
	})
	return runningModel{server: server, port: port, hasCassette: s.Cassette != ""}, nil
}

// endScript ends a model's script, and returns its findings.
func endScript(c *call, server *model.Server) (failures, notices []string) {
	server.EndScript()
	failures, notices = server.Findings()
	if c.Sensitive && len(failures) > 0 {
		failures = []string{fmt.Sprintf("model %q was not used as its script says; the step is sensitive, so that is all that is shown", c.ID)}
	}
	return failures, notices
}

func (s *modelStep) scrubber(b *box.Box) (*model.Scrubber, error) {
	scrubber := &model.Scrubber{Mask: b.Mask, Volatile: func() map[string]string {
		all := map[string]string{}
		maps.Copy(all, s.Volatile)
		// Later steps reserve more ports.
		for name, port := range b.ReservedPorts() {
			all[strings.TrimSuffix("port."+name, ".")] = strconv.Itoa(port)
		}
		return all
	}}
	for _, rule := range s.Scrub {
		pattern, err := regexp.Compile(rule.Match)
		if err != nil {
			return nil, fmt.Errorf("scrub: %w", err)
		}
		scrubber.Rules = append(scrubber.Rules, model.Rule{Pattern: pattern, With: rule.With})
	}
	return scrubber, nil
}

// pointAgentsAt sets the variables that the providers' SDKs read. It keeps those that the
// journey has set, and replaces those that an earlier model has.
func pointAgentsAt(b *box.Box, url string) {
	setByModel := box.State(b, "model variables", func() map[string]bool { return map[string]bool{} })
	environ := b.Environ(nil)
	for name, value := range map[string]string{
		"OPENAI_BASE_URL": url + "/v1", "OPENAI_API_BASE": url + "/v1", "ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url,
		"OPENAI_API_KEY": model.MadeUpKey, "ANTHROPIC_API_KEY": model.MadeUpKey, "GEMINI_API_KEY": model.MadeUpKey,
	} {
		isSet := slices.ContainsFunc(environ, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
		if !isSet || setByModel[name] {
			b.Setenv(name, value)
			setByModel[name] = true
		}
	}
}
