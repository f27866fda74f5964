package native

import (
	"encoding/binary"
	"errors"
)

// Calls are stored as bare numbers. An index holds so many that gob's reflection
// would be a third of the time that it takes to add them up.
type Calls []Call

// sameModel stands in for the length of a name that is the same as the last.
const sameModel = -1

// GobEncode names a call's model only where it changes.
func (calls Calls) GobEncode() ([]byte, error) {
	data, model := binary.AppendVarint(nil, int64(len(calls))), ""
	for _, c := range calls {
		partial, nameLength := int64(0), int64(sameModel)
		if c.Partial {
			partial = 1
		}
		if c.Model != model {
			model, nameLength = c.Model, int64(len(c.Model))
		}
		for _, n := range [...]int64{int64(c.Key), c.At, c.Usage.Input, c.Usage.Output, c.Usage.CacheRead, c.Usage.CacheCreation, partial, nameLength} {
			data = binary.AppendVarint(data, n)
		}
		data = append(data, model[:max(nameLength, 0)]...)
	}
	return data, nil
}

// GobDecode is the reverse of GobEncode.
func (calls *Calls) GobDecode(data []byte) (err error) {
	next := func() int64 {
		n, size := binary.Varint(data)
		if size <= 0 {
			err = errDamagedCalls
		}
		data = data[max(size, 0):]
		return n
	}
	count, model := next(), ""
	if count < 0 || count > int64(len(data)) {
		return errDamagedCalls
	}
	*calls = make(Calls, count)
	for i := range *calls {
		c := &(*calls)[i]
		c.Key, c.At = uint64(next()), next()
		c.Usage.Input, c.Usage.Output, c.Usage.CacheRead, c.Usage.CacheCreation, c.Partial = next(), next(), next(), next(), next() == 1
		if nameLength := next(); nameLength > int64(len(data)) {
			return errDamagedCalls
		} else if nameLength >= 0 {
			model, data = string(data[:nameLength]), data[nameLength:]
		}
		c.Model = model
	}
	return err
}

var errDamagedCalls = errors.New("the stored calls are damaged")
