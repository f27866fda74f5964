package relay

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers/jsonx"
)

// maxDocument is the size of the largest reply or streamed event that is read,
// in bytes. Larger ones still reach the agent.
const maxDocument = 32 << 20

var (
	errTooLarge  = fmt.Errorf("a reply held more than the limit of %d MiB in one piece", maxDocument>>20)
	errEncoding  = errors.New("a reply had a compression other than gzip")
	errMalformed = errors.New("a reply was damaged or cut short")
)

// readDocuments hands over a reply's JSON, or the data of each event if it is a
// stream, for as long as handle wants more. It goes by the content, since some
// providers send streams with no content type.
func readDocuments(header http.Header, body io.Reader, handle func(document []byte) (more bool)) error {
	switch strings.ToLower(header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return errMalformed
		}
		body = unzipped
	default:
		return errEncoding
	}

	content := bufio.NewReader(body)
	first := ' '
	for strings.ContainsRune(" \t\r\n\ufeff", first) {
		var err error
		if first, _, err = content.ReadRune(); err != nil {
			return errMalformed
		}
	}
	_ = content.UnreadRune()
	if first != '{' {
		return readEvents(content, handle)
	}

	limited := &io.LimitedReader{R: content, N: maxDocument}
	document, err := jsontext.NewDecoder(limited, jsonx.Lenient).ReadValue()
	switch {
	case err == nil:
		handle(document)
		return nil
	case limited.N == 0:
		return errTooLarge
	}
	return errMalformed
}

// readEvents reads server-sent events. One that is too large is passed over,
// since the usage may yet follow.
func readEvents(stream *bufio.Reader, handle func(data []byte) (more bool)) (problem error) {
	var data []byte
	var continued, isData, overflowed bool
	for {
		piece, partial, err := stream.ReadLine()
		if !continued && len(piece) == 0 || err != nil {
			if !overflowed && len(data) > 0 && !handle(bytes.TrimSpace(data)) || err != nil {
				return problem
			}
			data, overflowed = data[:0], false
		}
		if !continued {
			if piece, isData = bytes.CutPrefix(piece, []byte("data:")); isData && !overflowed {
				data = append(data, '\n')
			}
		}
		continued = partial
		switch {
		case !isData || overflowed:
		case len(data)+len(piece) > maxDocument:
			overflowed, problem = true, errTooLarge
		default:
			data = append(data, piece...)
		}
	}
}
