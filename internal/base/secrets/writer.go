package secrets

import "io"

// Writer returns a writer that masks what it passes on to w, also where a secret is split
// across writes. It holds back what could be the start of one. Close writes that rest,
// masked as MaskOutput would, and does not close w.
func (s *Set) Writer(w io.Writer) io.WriteCloser {
	return &writer{masker: masker{set: s, maskCutOff: true}, dst: w}
}

type writer struct {
	masker
	dst io.Writer
}

func (w *writer) Write(piece []byte) (int, error) {
	if err := w.maskAndWrite(piece, false); err != nil {
		return 0, err
	}
	return len(piece), nil
}

func (w *writer) Close() error { return w.maskAndWrite(nil, true) }

func (w *writer) maskAndWrite(piece []byte, last bool) (err error) {
	if out := w.feed(piece, last); len(out) > 0 {
		_, err = w.dst.Write(out)
	}
	return err
}
