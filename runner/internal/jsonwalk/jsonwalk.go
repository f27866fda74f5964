// Package jsonwalk looks into JSON whose shape is not known, such as a tool's input.
package jsonwalk

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// Values calls visit with each string and number in a document, at any depth, but
// not with the names of members. It stops at the first error. A token is only valid during the call.
func Values(document jsontext.Value, visit func(jsontext.Token), options ...jsontext.Options) error {
	return Tokens(document, func(token jsontext.Token, isName bool) {
		if !isName {
			visit(token)
		}
	}, options...)
}

// Tokens is [Values] with the names of members too.
func Tokens(document jsontext.Value, visit func(token jsontext.Token, isName bool), options ...jsontext.Options) error {
	decoder := jsontext.NewDecoder(bytes.NewReader(document), options...)
	for {
		token, err := decoder.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// In an object, the tokens at odd places are the names.
		container, length := decoder.StackIndex(decoder.StackDepth())
		if token.Kind() == '"' || token.Kind() == '0' {
			visit(token, container == '{' && length%2 == 1)
		}
	}
}
