package rewrite

import "io"

// minBatch is the least input that is rewritten at once, so that short writes do not cost a search each.
const minBatch = 32 << 10

// Copy copies src to dst with the replacements made. It writes what String would
// return, in memory that does not grow with the length of src or of its lines.
func (r *Rewriter) Copy(dst io.Writer, src io.Reader) error {
	w := r.Writer(dst)
	if _, err := io.Copy(w, src); err != nil {
		return err
	}
	return w.Close()
}

// Writer returns a writer that makes the replacements and passes the result to dst.
// It buffers: Close writes what is left, and does not close dst.
func (r *Rewriter) Writer(dst io.Writer) io.WriteCloser { return &writer{rewriter: r, dst: dst} }

type writer struct {
	rewriter *Rewriter
	dst      io.Writer
	input    []byte
	done     int    // input[:done] is already written, and is kept as context
	output   []byte // reused between flushes
}

func (w *writer) Write(p []byte) (int, error) {
	// A match near the end of the input cannot be judged until what follows it has arrived.
	holdBack := w.rewriter.Longest() + contextAfter
	for written := 0; written < len(p); {
		batch := p[written:min(len(p), written+minBatch)]
		w.input = append(w.input, batch...)
		if end := len(w.input) - holdBack; end >= minBatch {
			if err := w.flush(end); err != nil {
				return written, err
			}
		}
		written += len(batch)
	}
	return len(p), nil
}

func (w *writer) Close() error { return w.flush(len(w.input)) }

// flush rewrites and writes the input up to end, and drops what is no longer needed as context.
func (w *writer) flush(end int) error {
	w.output, w.done = w.rewriter.appendRange(w.output[:0], w.input, w.done, end)
	drop := max(0, w.done-contextBefore)
	w.input = append(w.input[:0], w.input[drop:]...)
	w.done -= drop
	_, err := w.dst.Write(w.output)
	return err
}
