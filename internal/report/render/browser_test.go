package render_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	styled "github.com/journey/journey/internal/base/picture"
	"github.com/journey/journey/internal/base/result"
	"github.com/journey/journey/internal/lang/keys"
	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/render"
	"github.com/journey/journey/internal/testkit"
)

const markup = `</script><b id="planted">bold</b><img src=x onerror="document.title='planted'"><!--`

// tab is a page in a real Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.ctx, actions...))
}

func (b tab) open(doc *report.Document) {
	b.t.Helper()
	doc.Tally()
	path := filepath.Join(b.t.TempDir(), "report.html")
	check(b.t, report.WriteFile(path, doc, render.WriteHTML))
	b.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String()))
}

func (b tab) eval(script string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	check(b.t, err)
	return value
}

func (b tab) want(script, want string) {
	b.t.Helper()
	if got := b.eval(script); got != want {
		b.t.Errorf("%s is %q, want %q", script, got, want)
	}
}

func (b tab) waitFor(script string) {
	b.t.Helper()
	testkit.Eventually(b.t, script, func() bool { return b.eval(script) == "true" })
}

func (b tab) wantDetails(parts ...string) {
	b.t.Helper()
	got := b.eval(`byId('details').innerText`)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			b.t.Errorf("no %q in\n%s", part, got)
		}
	}
}

func (b tab) press(keys, wantChosen string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
	b.want(`document.querySelector('h2').lastChild.textContent`, wantChosen)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func row(journey, checkpoint string, verdict report.Verdict) *report.Row {
	return &report.Row{Journey: journey, BaseCheckpoint: checkpoint, ID: journey + " @ " + checkpoint, Verdict: verdict,
		Steps: []*report.Step{{StepID: "cli-0", Type: "cli", Check: report.Check{OK: true}, Result: &report.Result{Argv: []string{"git", journey}, Stdout: "out of " + journey}}}}
}

// sample has one of everything that the page shows, with markup wherever text goes.
func sample(t *testing.T) *report.Document {
	var picture bytes.Buffer
	check(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 64, 48))))
	base := t.TempDir()
	dir := filepath.Join(base, "run")
	check(t, os.Mkdir(dir, 0o700))
	for _, name := range []string{"run/screen.png", "outside.png"} {
		check(t, os.WriteFile(filepath.Join(base, name), picture.Bytes(), 0o600))
	}
	const cast = `{"version":2,"width":20,"height":3}
[0.1,"o","\u001b[31mearly\u001b[m"]
[0.2,"o","\r<b>late</b>"]`
	check(t, os.WriteFile(filepath.Join(dir, "edit.cast"), []byte(cast), 0o600))
	broken, restored := row("merge", "c-two", report.Fail), "as it was"
	broken.Dir, broken.Evidence, broken.Description, broken.Rerun = dir, []string{"screen.png", "../outside.png", "edit.cast"}, markup, "journey merge"
	broken.Steps = append(broken.Steps, &report.Step{
		StepID: "edit", Type: "tmux",
		Check: report.Check{Message: markup, Hint: markup, Pos: keys.Pos{File: "e2e/journeys/merge.toml", Line: 9},
			Mismatch: result.Mismatch{Diff: "@@ -1,2 +1,2 @@\n same\n-old\n+" + markup + "\n"}},
		Result: &report.Result{Command: "git mergetool", Stderr: markup, Screens: []result.Screen{
			{Text: "the first screen", OK: true, Styled: styled.Text{{Text: "the first screen", Style: styled.Style{Fg: "#010203"}}}}, {Input: markup, Text: "the second screen " + markup}}},
		Effects: []*report.Effect{{Check: report.Check{OK: true}, Read: "ls refs", Before: "no tag", After: "one tag", Restored: &restored}},
	})
	flaky := row("stash", "c-one", report.Pass)
	flaky.Outcome, flaky.FirstTry = report.OutcomeFlaky, row("stash", "c-one", report.Fail)
	flaky.FirstTry.Reason = "it lost a race"
	return &report.Document{Commit: markup, Notices: []string{markup}, Rows: []*report.Row{
		row("clone", "c-one", report.Pass), row("clone", "c-two", report.Pass), row("merge", "c-one", report.Pass),
		broken, flaky, row(markup, markup, report.Skip)}}
}

func TestTheHTMLReportInABrowser(t *testing.T) {
	testkit.Need(t, "chromium")
	ctx, cancel := context.WithTimeout(context.Background(), 2*testkit.Patience)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.NoSandbox,
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WSURLReadTimeout(testkit.Patience))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	check(t, chromedp.Do(ctx))
	defer func() { _ = chromedp.Cancel(ctx) }() // closes the browser in order, so that it leaves no profile

	var mu sync.Mutex
	var requests []string
	check(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, "data:") {
			mu.Lock()
			defer mu.Unlock()
			requests = append(requests, sent.Request.URL)
		}
	}))

	t.Run("it opens on the failure, and all that the product said is text", func(t *testing.T) {
		b := tab{t, ctx}
		b.open(sample(t))
		b.wantDetails("merge @ c-two", "e2e/journeys/merge.toml:9", "git mergetool", "no tag", "one tag", "as it was", "journey merge", "the second screen "+markup)
		b.want(`document.querySelector('.diff .added').textContent`, "+"+markup+"\n")
		b.want(`[document.getElementById('planted'), document.title.includes('planted'), document.images.length]`, ",false,1")
		b.waitFor(`document.images[0].naturalWidth === 64`)
		b.wantDetails("../outside.png is not shown")
		b.want(`[...grid.rows].slice(1, 4).map((line) => [...line.cells].slice(0, -1).map((cell) => cell.textContent).join('|'))`, "clone||✓|✓,merge||✓|✕,stash||✓|")

		b.do(chromedp.Click(chromedp.CSS(".turns button")))
		b.want(`document.querySelector('.screen').textContent`, "the first screen")
		b.want(`getComputedStyle(document.querySelector('.screen span')).color`, "rgb(1, 2, 3)")

		const played = `document.querySelector('.recording .screen').textContent.trim()`
		b.want(played, "<b>late</b>")
		b.want(`(document.querySelector('.recording button').click(), `+played+`)`, "early")
		b.waitFor(played + ` === '<b>late</b>'`)
		mu.Lock()
		defer mu.Unlock()
		if len(requests) != 1 {
			t.Errorf("the page asked for more than itself: %q", requests)
		}
	})

	t.Run("it works by keyboard", func(t *testing.T) {
		b := tab{t, ctx}
		b.open(sample(t))
		b.press(kb.ArrowUp, "clone @ c-two")
		b.press(kb.ArrowLeft, "clone @ c-one")
		b.press("n", "merge @ c-two")
		b.press("n", "stash @ c-one")
		b.wantDetails("First try", "it lost a race", "Second try")
		b.press("p", "merge @ c-two")
		b.press("/"+kb.Backspace+"clone two"+kb.Enter, "clone @ c-two") // chromedp types a key even when the page takes it
		b.want(`byId('shown').textContent`, "1 of 6 rows")
		b.do(chromedp.KeyEvent(kb.Enter + kb.Tab + kb.Tab + kb.Enter))
		b.waitFor(`byId('details').innerText.includes('out of clone')`)
		b.do(chromedp.KeyEvent(kb.Escape))
		b.want(`document.activeElement.ariaLabel`, "PASS clone @ c-two")
	})

	t.Run("it follows the system into the dark", func(t *testing.T) {
		b := tab{t, ctx}
		b.open(sample(t))
		const background = `getComputedStyle(document.body).backgroundColor`
		for _, scheme := range [][2]string{{"light", "rgb(255, 255, 255)"}, {"dark", "rgb(20, 23, 28)"}} {
			_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme[0]}}})
			check(t, err)
			b.want(background, scheme[1])
		}
		b.do(chromedp.Click(chromedp.CSS("#theme")))
		b.want(background, "rgb(255, 255, 255)")
	})

	t.Run("of 2,000 rows it draws those in view, and reaches all", func(t *testing.T) {
		b, doc := tab{t, ctx}, &report.Document{}
		for i := range 2000 {
			doc.Rows = append(doc.Rows, row(fmt.Sprintf("j%04d", i), fmt.Sprintf("c-%d", i%5), report.Pass))
		}
		doc.Rows[7].Verdict, doc.Rows[1990].Verdict = report.Fail, report.Fail
		b.open(doc)
		b.want(`grid.tBodies[0].rows.length`, "100")
		b.eval(`byId('list').scrollTop = 1e6`)
		b.waitFor(`grid.tBodies[0].rows.length > 100`)
		b.press("n", "j1990 @ c-0")
		b.do(chromedp.Click(chromedp.CSS(`#verdicts [value="FAIL"]`)))
		b.want(`[...grid.rows].map((line) => line.cells[0].textContent)`, "Journey,j0007,j1990")
		b.eval(`(checkpointMenu.value = 'c-2', checkpointMenu.dispatchEvent(new Event('change')))`)
		b.wantDetails("j0007 @ c-2")
	})
}
