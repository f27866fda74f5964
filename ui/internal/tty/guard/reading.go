package guard

import (
	"time"
)

// lostAfter is how long a terminal's receipt is waited for, before a key makes
// us doubt that it sends them any more.
const lostAfter = 5 * time.Second

// A Reading times how long the operator has had a card to read. Over a slow link
// that is less than the time since it was drawn, so the terminal is asked for a
// receipt after each new card. One that has never sent any is taken on trust.
type Reading struct {
	card  string
	since time.Time
	// owed counts the receipts that have been asked for and have not come.
	owed    int
	answers bool
}

// Drawn notes which card a frame has, or "" for none, and reports whether to
// ask for a receipt behind it.
func (r *Reading) Drawn(card string) (ask bool) {
	if ask = card != r.card && card != ""; ask {
		r.since = time.Now()
		r.owed++
	}
	r.card = card
	return ask
}

// Receipt notes that the terminal has shown all that came before a query.
func (r *Reading) Receipt(at time.Time) {
	if r.answers = true; r.owed > 0 {
		r.owed--
		r.since = at
	}
}

// Restart follows another program's use of the terminal, which may have taken receipts.
func (r *Reading) Restart() { r.card, r.owed = "", 0 }

// Shows reports whether the last frame had that card.
func (r *Reading) Shows(card string) bool { return r.card == card }

// Refusal says why a key cannot answer a card yet, or is empty if it can.
func (r *Reading) Refusal(card string, p Press) string {
	switch waited := p.At.Sub(r.since); {
	case r.card != card:
	case r.answers && r.owed > 0:
		if waited > lostAfter {
			*r = Reading{}
		}
	case waited >= ReadingTime:
		return ""
	}
	return "This card has only just appeared. Read it, and press again."
}
