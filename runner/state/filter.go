package state

// A RowFilter is a set of the classes of rows that can be shown alone.
type RowFilter uint8

// The classes. A row can be in several, or in none.
const (
	Failures RowFilter = 1 << iota
	Tools
	Messages
	// Work is all but the [Upkeep] that has not failed.
	Work
)

// Filters returns the classes that the row is in.
func (r Row) Filters() (filters RowFilter) {
	switch r.Kind {
	case CallRow, PromptRow:
		filters = Tools
	case MessageRow:
		filters = Messages
	}
	if r.State == Bad {
		filters |= Failures
	}
	if r.Topic != Upkeep || r.State == Bad {
		filters |= Work
	}
	return filters
}

// indexRow notes, for each chunk of rows, which classes occur in it.
func (c *Case) indexRow(row int32) {
	chunk := int(row) / chunkSize
	if chunk == len(c.filters) {
		c.filters = append(c.filters, 0)
	}
	c.filters[chunk] |= c.Rows.At(int(row)).Filters()
}

// SkipRange returns a range of rows around one in which none is wanted, so that
// a filter need not look at a million. It may be empty.
func (c *Case) SkipRange(row int, wanted RowFilter) (from, to int) {
	from, to = row/chunkSize, row/chunkSize
	for to < len(c.filters) && c.filters[to]&wanted == 0 {
		to++
	}
	for from > 0 && from < to && c.filters[from-1]&wanted == 0 {
		from--
	}
	return from * chunkSize, to * chunkSize
}
