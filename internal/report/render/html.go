package render

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"io"

	"github.com/journey/journey/internal/report"
	"github.com/journey/journey/internal/report/escape"
)

var (
	//go:embed html/body.html
	htmlBody string
	//go:embed html/report.css
	htmlStyle string
	//go:embed html/elements.js
	htmlElements string
	//go:embed html/screens.js
	htmlScreens string
	//go:embed html/details.js
	htmlDetails string
	//go:embed html/grid.js
	htmlGrid string
)

// htmlHead has a security policy that allows only our own script and style, and loads nothing.
const htmlHead = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src '%s'; script-src '%s'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
<link rel="icon" href="data:,">
<style>%s</style>
`

// WriteHTML writes one page that needs no other file and no network. The run
// is embedded as JSON, and its script puts every value on the page as text.
func WriteHTML(w io.Writer, doc *report.Document) error {
	script := "'use strict';\n" + htmlElements + htmlScreens + htmlDetails + htmlGrid
	out := bufio.NewWriterSize(w, 64<<10)
	title := html.EscapeString(escape.Line(runLabel(doc)) + ": " + countsText(doc) + " · journey")
	fmt.Fprintf(out, htmlHead, sourceHash(htmlStyle), sourceHash(script), title, htmlStyle)
	fmt.Fprint(out, htmlBody)

	encoder := json.NewEncoder(out) // it escapes "<", so no value can close the script element
	fmt.Fprint(out, `<script type="application/json" id="run">`)
	if err := encoder.Encode(viewRun(doc)); err != nil {
		return err
	}
	fmt.Fprint(out, "</script>\n"+`<script type="application/json" id="rows">[`)
	builder := viewBuilder{bytesLeft: maxScreenshotBytes}
	for i, row := range doc.Rows {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		if err := encoder.Encode(builder.row(doc, row)); err != nil {
			return err
		}
	}
	fmt.Fprint(out, "]</script>\n<script>"+script+"</script>\n</html>\n")
	return out.Flush()
}

// sourceHash returns the hash by which the security policy allows an inline script or style.
func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}
