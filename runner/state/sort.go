package state

// Sorts is a set of the sorts of rows that one may want to see alone.
type Sorts uint8

// The sorts. A row can be of two, or of none.
const (
	Failures Sorts = 1 << iota
	Tools
	Messages
)

// Sorts returns those that the row is of.
func (r Row) Sorts() (sorts Sorts) {
	switch r.Kind {
	case CallRow, PromptRow:
		sorts = Tools
	case MessageRow:
		sorts = Messages
	}
	if r.State == Bad {
		sorts |= Failures
	}
	return sorts
}

// noteSorts keeps, for each chunk of rows, the sorts that it has held.
func (c *Case) noteSorts(row int32) {
	chunk := int(row) / chunkSize
	if chunk == len(c.sorts) {
		c.sorts = append(c.sorts, 0)
	}
	c.sorts[chunk] |= c.Rows.At(int(row)).Sorts()
}

// Barren returns a range of rows around one in which none is of the wanted
// sorts, so that a filter need not look at a million. It may be empty.
func (c *Case) Barren(row int, wanted Sorts) (from, to int) {
	from, to = row/chunkSize, row/chunkSize
	for to < len(c.sorts) && c.sorts[to]&wanted == 0 {
		to++
	}
	for from > 0 && from < to && c.sorts[from-1]&wanted == 0 {
		from--
	}
	return from * chunkSize, to * chunkSize
}
