// Package model_test runs the model step through the built binary, with http steps as the agent.
// The providers' own SDKs are in tests/slow/agents.
package model_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/testkit"
)

// journey returns a journey with a model that has the given keys, and the steps.
func journey(keys string, steps ...string) string {
	return "[[setup]]\nid = \"llm\"\ntype = \"model\"\n" + keys + "\n" + strings.Join(steps, "")
}

// post returns a step that sends a body to the model, and expects the expression.
func post(path, body, expect string) string {
	return fmt.Sprintf("[[steps]]\ntype = \"http\"\nmethod = \"POST\"\nurl = \"http://127.0.0.1:{port.llm}%s\"\nbody = '''%s'''\nexpect = '''%s'''\n", path, body, expect)
}

// chat returns a step that offers the tool edit, sends the messages, and expects the status.
func chat(status int, messages ...string) string {
	body := `{"model": "big", "tools": [{"type": "function", "function": {"name": "edit"} }], "messages": [` + strings.Join(messages, ", ") + `]}`
	return post("/v1/chat/completions", body, fmt.Sprint("status == ", status)) + fmt.Sprintf("expect_status = %d\n", status)
}

func user(text string) string { return `{"role": "user", "content": "` + text + `"}` }

func called(id string) string {
	return `{"role": "assistant", "tool_calls": [{"id": "` + id + `", "function": {"name": "edit", "arguments": "{}"} }]}`
}

func returned(id, text string) string {
	return `{"role": "tool", "tool_call_id": "` + id + `", "content": "` + text + `"}`
}

// inCleanup returns steps as cleanup steps.
func inCleanup(steps string) string { return strings.ReplaceAll(steps, "[[steps]]", "[[cleanup]]") }

func shell(script string) string { return "[[steps]]\ntype = \"shell\"\nrun = '''" + script + "'''\n" }

// verify runs journeys in one run. Each must fail with the text that it is paired with, or pass if that is empty.
func verify(t *testing.T, cases map[string][2]string) *testkit.Outcome {
	t.Helper()
	files := testkit.Files{}
	for name, c := range cases {
		files["e2e/journeys/"+name+".toml"] = c[0]
	}
	out := testkit.New(t, files).Run("matrix", "--json")
	if out.Code > 1 {
		t.Fatal(out)
	}
	for name, c := range cases {
		row, want := out.Row(name), report.Pass
		if c[1] != "" {
			want = report.Fail
		}
		if row.Verdict != want || !strings.Contains(row.Reason, c[1]) {
			t.Errorf("%s: want %s with %q, got %s: %s %q", name, want, c[1], row.Verdict, row.Reason, row.Errors)
		}
	}
	return out
}

func TestARequestThatIsNotValidHTTPFailsTheRow(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	verify(t, map[string][2]string{
		"bad-header": {journey("turns = []", shell(`curl -s -H "Bad Name: a" "$OPENAI_BASE_URL/chat/completions" -d {}`)), "not valid HTTP"},
	})
}

func TestEveryDepartureFromTheScriptFailsTheRow(t *testing.T) {
	t.Parallel()
	const id = "call_turn1_1"
	hi, callThenSay := user("Hi"), `turns = [{ tool = "edit" }, { say = "Done" }]`
	loop := chat(200, hi) + chat(200, hi, called(id), returned(id, "ok"))
	gemini := func(contents string) string {
		return post("/v1beta/models/g:generateContent", `{"tools": {"function_declarations": [{"name": "edit"}]}, "contents": [`+contents+`]}`, "status == 200")
	}
	oldResult := `{"role": "model", "parts": {"function_call": {"name": "edit"} } }, {"parts": {"function_response": {"name": "edit", "response": {"result": "ok"} } } }`
	out := verify(t, map[string][2]string{
		"sound":          {journey(callThenSay, loop), ""},
		"capital-key":    {journey(`turns = [{ say = "a" }]`, chat(400, `{"Role": "user", "content": "Hi"}`)), `the key "Role", and no key`},
		"unknown-role":   {journey(`turns = [{ say = "a" }]`, chat(400, `{"role": "usr", "content": "Hi"}`)), `the role "usr"`},
		"version-twice":  {journey(`turns = [{ say = "a" }]`, strings.Replace(chat(404, hi), "/v1", "/v1/v1", 1)), "does not serve POST /v1/v1/"},
		"gateway-key":    {journey(`turns = [{ say = "a" }]`, strings.Replace(chat(200, hi), `{"model"`, `{"SessionId": "s", "model"`, 1)), ""},
		"capital-call":   {journey(`turns = [{ say = "a" }]`, chat(400, hi, `{"role": "assistant", "tool_calls": [{"ID": "c"}]}`)), `the key "ID"`},
		"capital-data":   {journey(`turns = [{ say = "a" }]`, chat(200, `{"role": "user", "content": "Hi", "metadata": {"Name": "a"} }`)), ""},
		"never-asked":    {journey(`turns = [{ say = "a" }, { say = "b" }]`, chat(200, hi)), `model "llm" was never asked for turn 2 of 2`},
		"beyond":         {journey(`turns = [{ say = "a" }]`, chat(200, hi), chat(400, user("More"))), `beyond its 1 turn, with the model "big" and the prompt "More"`},
		"in-cleanup":     {journey(`turns = [{ say = "a" }]`, chat(200, hi), inCleanup(chat(400, user("Bye")))), `during cleanup, with the model "big" and the prompt "Bye"`},
		"cleanup-aside":  {journey(`aside = [{ when = 'request.prompt == "Hi"', say = "a" }]`, chat(200, hi), inCleanup(chat(200, hi))), ""},
		"none-wanted":    {journey(`turns = []`, chat(400, hi)), "beyond its 0 turns"},
		"false-expect":   {journey(`turns = [{ expect = ['true == request.stream || request.model == "big"', 'request.prompt == "Ho"'], say = "a" }]`, chat(400, hi)), `request.prompt = "Hi"`},
		"broken-expect":  {journey(`turns = [{ expect = 'request.json.nothing == 1', say = "a" }]`, chat(400, hi)), "nothing"},
		"not-offered":    {journey(`turns = [{ tool = "rm" }]`, chat(400, hi)), `calls the tool "rm" at turn 1, but the agent offered edit`},
		"aside-tool":     {journey(`aside = [{ when = 'request.model == "big"', tool = "rm" }]`, chat(400, hi)), `calls the tool "rm" at aside 1`},
		"made-up":        {journey(`turns = [{ tool = "rm", offered = false, answered = false }]`, chat(200, hi)), ""},
		"not-made-up":    {journey(`turns = [{ tool = "edit", offered = false }]`, chat(400, hi)), `offered = false at turn 1, but the agent offered "edit"`},
		"no-result":      {journey(callThenSay, chat(200, hi), chat(200, hi, called(id))), `called the tool "edit" at turn 1, and its result never came back`},
		"other-result":   {journey(callThenSay, chat(200, hi), chat(200, hi, called("x"), returned("x", "ok"))), "never came back"},
		"half-results":   {journey(`turns = [{ tools = [{ tool = "edit" }, { tool = "edit" }] }, { say = "a" }]`, loop), "never came back"},
		"old-result":     {journey(callThenSay, strings.Repeat(chat(200, hi, called(id), returned(id, "ok")), 2)), "never came back"},
		"old-by-name":    {journey(callThenSay, gemini(oldResult), gemini(oldResult)), "never came back"},
		"new-by-name":    {journey(callThenSay, gemini(oldResult), gemini(oldResult+", "+oldResult)), ""},
		"orphan-result":  {journey(callThenSay, chat(200, hi), chat(400, hi, returned(id, "ok"))), "a result for call_turn1_1, but not the message with that call"},
		"answered":       {journey(`turns = [{ tool = "edit", answered = false }, { say = "a" }]`, loop), "answered = false at turn 1, but every result came back"},
		"not-json":       {journey(`turns = []`, post("/v1/messages", "hello", `json.error.type == "invalid_request_error"`), "expect_status = 400"), "a provider would refuse"},
		"unknown-call":   {journey(`turns = []`, post("/v1/embeddings", "{}", "status == 404"), "expect_status = 404"), "does not serve POST /v1/embeddings"},
		"unknown-api":    {journey(`turns = []`, post("/api/generate", `{"model": "big", "prompt": "Hi"}`, "status == 404"), "expect_status = 404"), "does not serve POST /api/generate"},
		"telemetry":      {journey(`turns = []`, post("/api/events", `{"model": "big"}`, "status == 404"), "expect_status = 404"), ""},
		"sensitive":      {journey("sensitive = true\nturns = []", chat(400, hi)), "the step is sensitive"},
		"aside-is-free":  {journey(callThenSay+"\n"+`aside = [{ when = 'request.prompt == "Title"', say = "t" }]`, chat(200, user("Title")), loop, chat(200, user("Title"))), ""},
		"reads-requests": {journey(`turns = [{ expect = 'len(requests("llm")) == 1', say = "a" }]`, chat(200, hi)), ""},
		"requested": {journey(callThenSay, loop, "[[assertions]]\nkind = \"requested\"\nmock = \"llm\"\nwhere = 'request.prompt == \"Ho\"'"),
			`was requested 0 times`},
	})
	if got := out.Row("never-asked").Errors; len(got) != 0 {
		t.Errorf("one fault is reported again: %q", got)
	}
}

func TestAModelSeesEveryPartOfARequest(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl")
	const id, answer = "call_turn1_1", `{"role": "assistant", "content": "a"}`
	hi, callThenSay := user("Hi"), `turns = [{ tool = "edit" }, { say = "Done" }]`
	other := func(method, path string) string {
		return shell("curl -s -X " + method + " http://127.0.0.1:{port.llm}" + path)
	}
	offers := func(tool, expect string) string {
		return post("/v1/responses", `{"model": "m", "input": "Hi", "tools": [`+tool+`]}`, expect)
	}
	const namespace = `{"type": "namespace", "name": "fs", "tools": [{"type": "function", "name": "write"}]}`
	sees := func(expect string) string { return `turns = [{ expect = '` + expect + `', say = "a" }]` }
	counts := post("/v1/messages/count_tokens", `{"model": "m", "messages": [`+hi+`]}`, `requests("llm")[0].body contains "Hi"`)
	brokenOff := shell(`curl -s -H "Content-Length: 99" -d { "$OPENAI_BASE_URL/chat/completions" --expect100-timeout 60 -H "Expect: 100-continue" -v 2>log &
until grep -q "100 Continue" log; do sleep 0.01; done; kill $!`) + shell("true") + "expect = 'len(requests(\"llm\")) == 1'\nretry = { within = 60 }\n"
	out := verify(t, map[string][2]string{
		"delete":        {journey("turns = []", other("DELETE", "/v1/files/a")), ""},
		"put":           {journey("turns = []", other("PUT", "/v1/files/a")), "does not serve PUT"},
		"probes":        {journey("turns = []", other("GET", "/v1/"), other("GET", "/v1/health"), other("GET", "/v1/model/info"), other("OPTIONS", "/v1/messages")), ""},
		"broken-off":    {journey("turns = []", brokenOff), "whose body broke off"},
		"sent-again":    {journey(`turns = [{ say = "a" }]`, brokenOff, chat(200, hi)), ""},
		"namespace":     {journey(`turns = [{ tool = "write", offered = false }]`, offers(namespace, "status == 400"), "expect_status = 400"), `the agent offered "write"`},
		"nested-call":   {journey(`turns = [{ tool = "write", answered = false }]`, offers(namespace, `json.output[0].namespace == "fs"`)), ""},
		"mcp":           {journey(sees(`"write" in request.tools`), offers(`{"type": "mcp", "allowed_tools": ["write"]}`, "status == 200")), ""},
		"mcp-filter":    {journey(sees(`"write" in request.tools`), offers(`{"type": "mcp", "allowed_tools": {"tool_names": ["write"]} }`, "status == 200")), ""},
		"only-an-image": {journey(sees(`request.prompt == "Hi"`), chat(200, hi, answer, `{"role": "user", "content": [{"type": "image_url"}]}`)), ""},
		"attached-file": {journey(sees(`request.prompt == "Hi"`), chat(200, hi, called("x"), returned("x", "ok"), user(""))), ""},
		"two-results":   {journey(callThenSay, chat(200, hi), chat(400, hi, called(id), returned(id, "a"), returned(id, "a"))), "two results for one call"},
		"id-used-again": {journey(`turns = [{ say = "a" }]`, chat(200, hi, called("x"), returned("x", "a"), called("x"), returned("x", "a"))), ""},
		"count":         {journey(sees(`count(requests("llm"), .prompt == "Hi") == 1`), counts, chat(200, hi)), ""},
	})
	if len(out.Row("delete").Warnings) != 1 || len(out.Row("probes").Warnings) != 0 {
		t.Errorf("want a warning only for the DELETE: %s", out)
	}
}

func TestLaterStepsArePointedAtTheModel(t *testing.T) {
	t.Parallel()
	const second = "[[steps]]\nid = \"other\"\ntype = \"model\"\nturns = []\n"
	verify(t, map[string][2]string{
		"defaults": {journey("turns = []", shell(`test "$OPENAI_BASE_URL $ANTHROPIC_BASE_URL" = "http://127.0.0.1:{port.llm}/v1 $GOOGLE_GEMINI_BASE_URL"
test -n "$GEMINI_API_KEY"`)), ""},
		"own": {`env = { OPENAI_API_KEY = "mine", ANTHROPIC_API_KEY = "" }` + "\n" +
			journey("turns = []", shell(`test "$OPENAI_API_KEY,$ANTHROPIC_API_KEY" = mine,`)), ""},
		"second": {journey("turns = []", second, shell(`test "$ANTHROPIC_BASE_URL" = http://127.0.0.1:{port.other}`)), ""},
		"list": {journey(`turns = [{ say = "Hello there" }]`,
			post("/v1beta/models/g:streamGenerateContent", `{"contents": {"parts": {"text": "Hi"} } }`, `last(json).candidates[0].finishReason == "STOP"`)), ""},
	})
}

func TestAFailureShowsTheConversationAndNotTheBody(t *testing.T) {
	t.Parallel()
	const secret = "open-sesame-123"
	long := `{"role": "system", "content": "` + strings.Repeat("rule ", 8000) + `"}`
	p := testkit.New(t, testkit.Files{
		"journey.toml": `secrets = ["TOKEN"]`,
		"e2e/journeys/a.toml": journey(`turns = [{ think = "Hm", tool = "edit" }, { expect = 'last(request.tool_results) == "ok"', say = "a" }]`,
			chat(200, long, user("Use {env.TOKEN}")), chat(400, long, user("Use {env.TOKEN}"), called("call_turn1_1"), returned("call_turn1_1", `no\nway`))),
	})
	p.Env = []string{"TOKEN=" + secret}
	out := p.Run("a").Want(1, `last(request.tool_results) = "no\nway"`, "model llm",
		"│ user    Use ***\n", "│ turn 1  (thinks) Hm\n", "│ turn 1  (calls) edit {}\n", "│ tool    no\n", "│         way\n")
	if len(out.Stdout) > 2000 || strings.Contains(out.Stdout, secret) {
		t.Error(out)
	}
}

func TestAnExpectThatHoldsOfAnEmptyListIsWarnedOf(t *testing.T) {
	t.Parallel()
	text := journey(`turns = [{ expect = 'all(request.tool_results, # == "ok")', say = "a" }]`, chat(200, user("Hi")))
	testkit.New(t, testkit.Files{"journey.toml": "strict = true", "e2e/journeys/a.toml": text}).Run("a").Want(1, "a.toml:1", "always-true")
}

func TestAnExpectThatCannotFailIsWarnedOf(t *testing.T) {
	t.Parallel()
	files := testkit.Files{
		"journey.toml":        "strict = true",
		"e2e/journeys/a.toml": journey(`turns = [{ expect = 'len(request.tools) >= 0', say = "a" }]`, chat(200, user("Hi"))),
		"e2e/journeys/b.toml": journey(`turns = [{ expect = ['request.stream', 'not (request.prompt contains "{absent}")'], say = "a" }]`, chat(200, user("Hi"))),
	}
	testkit.New(t, files).Run("matrix").Want(2, "a.toml:4", "is never below 0", "b.toml:4", "unknown-placeholder")
}

func TestKeysThatWouldBeIgnoredAreRefused(t *testing.T) {
	t.Parallel()
	files := testkit.Files{}
	var want []string
	for i, c := range [][2]string{
		{`turns = [{ expect = "request.stream" }]`, "this gives no answer"},
		{`turns = [{ say = "a", expect = [] }]`, "expect is empty"},
		{`turns = [{ say = "a", expect = 'request.promt == ""' }]`, `a request has no "promt" (did you mean "prompt"?)`},
		{`turns = [{ say = "a", args = {} }]`, "args needs a tool"},
		{`turns = [{ tool = "a", args = 1 }]`, "args must be a table"},
		{`turns = [{ tool = "a", tools = [{ tool = "b" }] }]`, "give tool or tools"},
		{`turns = [{ status = 200 }]`, "status 200 is not an error's"},
		{`turns = [{ status = 500, tool = "a" }]`, "an error takes only"},
		{`turns = [{ say = "a", retry_after = 1 }]`, "retry_after needs a status"},
		{`turns = [{ say = "a", answered = false }]`, "answered needs a tool"},
		{`turns = [{ then = "stall" }]`, `then cannot be "stall"`},
		{`aside = [{ say = "a" }]`, `missing key "when"`},
		{`upstream = "http://127.0.0.1"`, "upstream is only used to record"},
		{`cassette = "../a"`, `"../a" is not the name of a file under cassettes/`},
		{`cassette = "absent"`, "there is no e2e/cassettes/absent.toml"},
	} {
		name := fmt.Sprintf("e2e/journeys/j%d.toml", i)
		files[name] = journey(c[0], shell("true"))
		want = append(want, name+":4: "+c[1])
	}
	files["e2e/journeys/empty.toml"] = journey("", shell("true"))
	testkit.New(t, files).Run("matrix").Want(2, append(want, "empty.toml:1: a model needs turns, aside or cassette")...)
}

func TestAnswersBeyondPlainTextAndCalls(t *testing.T) {
	t.Parallel()
	const patch = `turns = [{ tool = "patch", args = "*** Begin", answered = false }]`
	p := testkit.New(t, testkit.Files{
		"e2e/flows/ask.toml": "[[steps]]\nid = \"llm\"\ntype = \"model\"\nturns = [{ say = \"a\" }]\n" + chat(200, user("Hi")),
		"e2e/journeys/a-step-that-runs-again-adds-turns.toml": `steps = [{ type = "flow", name = "ask" }, { type = "flow", name = "ask" }]`,
		"e2e/journeys/custom-tool.toml": journey(patch, post("/v1/responses", `{"model": "m", "input": "Hi", "tools": [{"type": "custom", "name": "patch"}]}`,
			`json.output[0].type == "custom_tool_call" && json.output[0].input == "*** Begin"`)),
		"e2e/journeys/delay.toml": journey(`turns = [{ say = "a", delay = "1h" }]`,
			shell(`curl -s -o /dev/null -d '{"model": "m", "input": "Hi"}' "$OPENAI_BASE_URL/responses" & echo $! >pid`),
			shell("true"), "expect = 'len(requests(\"llm\")) == 1'\nretry = { within = 120 }\n",
			shell("kill $(cat pid)"),
			shell("true"), "expect = 'requests(\"llm\")[0].aborted && requests(\"llm\")[0].status == nil'\nretry = { within = 120 }\n"),
		"e2e/journeys/text-args.toml": journey(patch,
			post("/v1/messages", `{"model": "m", "messages": [`+user("Hi")+`], "tools": [{"name": "patch"}]}`, "status == 400"), "expect_status = 400"),
	})
	testkit.Need(t, "curl")
	p.Run("matrix").Want(1, "3 passed", "cannot send turn 1 in the format anthropic, where args must be a JSON object")
}
