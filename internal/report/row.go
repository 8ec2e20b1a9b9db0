package report

import "cmp"

// The helpers below are functions and not methods, because every method of Row is part of the engine's public API.

// RowKey identifies a row within a run, also when --repeat runs it several times.
type RowKey struct {
	id     string
	order  int
	repeat int
}

// KeyOf returns the row's key.
func KeyOf(row *Row) RowKey { return RowKey{id: row.ID, order: row.Order, repeat: row.Repeat} }

// RowName returns the name under which a row is shown.
func RowName(row *Row) string { return cmp.Or(row.ID, row.Journey) }

// IsRed reports whether the row's verdict is FAIL or ERROR.
func IsRed(row *Row) bool { return row.Verdict == Fail || row.Verdict == Error }

// IsExcused reports whether the row failed while its journey is quarantined.
func IsExcused(row *Row) bool { return IsRed(row) && row.Outcome == OutcomeQuarantined }
