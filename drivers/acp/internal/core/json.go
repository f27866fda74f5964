package core

import (
	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// DecodeOrZero decodes an optional detail. What is absent or misshapen reads as zero.
func DecodeOrZero[T any](data drivers.JSON) T {
	var value, zero T
	if len(data) == 0 || jsonx.Decode(data, &value) != nil {
		return zero
	}
	return value
}

// readText reads a string, without allocating if it is one of those expected.
func readText(in *jsonx.Scanner, expected ...string) string {
	raw := in.Raw()
	for _, text := range expected {
		if len(raw) == len(text)+2 && raw[0] == '"' && string(raw[1:len(raw)-1]) == text {
			return text
		}
	}
	return jsonx.String(raw)
}
