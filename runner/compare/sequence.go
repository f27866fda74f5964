package compare

import (
	"math/bits"
	"slices"
)

// A pair indexes two lists. It has -1 for the one that lacks the item.
type pair struct{ a, b int }

// alignCalls pairs as many equal calls as it can, in order, and then those
// between them that at least use the same tool.
func alignCalls(as, bs []call) []pair {
	keys := func(calls []call, of func(call) digest) []digest {
		all := make([]digest, len(calls))
		for i, c := range calls {
			all[i] = of(c)
		}
		return all
	}
	input, tool := func(c call) digest { return c.input }, func(c call) digest { return c.tool }
	var all []pair
	var next pair
	// add takes a match, after whatever comes before it on either side.
	add := func(match pair) {
		for ; next.a < match.a; next.a++ {
			all = append(all, pair{next.a, -1})
		}
		for ; next.b < match.b; next.b++ {
			all = append(all, pair{-1, next.b})
		}
		all, next = append(all, match), pair{match.a + 1, match.b + 1}
	}
	for _, equal := range append(common(keys(as, input), keys(bs, input)), pair{len(as), len(bs)}) {
		gap := next
		for _, alike := range common(keys(as[gap.a:equal.a], tool), keys(bs[gap.b:equal.b], tool)) {
			add(pair{gap.a + alike.a, gap.b + alike.b})
		}
		add(equal)
	}
	return all[:len(all)-1]
}

// window is the most items of each list that are aligned at once, in 32 MiB.
const window = 1 << 14

// common returns a longest common subsequence. Longer lists than a window are
// aligned piece by piece, which may find fewer matches.
func common(as, bs []digest) (matches []pair) {
	for at := (pair{}); at.a < len(as) && at.b < len(bs); {
		a, b := as[at.a:min(len(as), at.a+window)], bs[at.b:min(len(bs), at.b+window)]
		found, next := longest(a, b), pair{at.a + len(a), at.b + len(b)}
		if next != (pair{len(as), len(bs)}) && len(found) > 0 {
			// The later matches may be forced by the window's edge.
			found = found[:(len(found)+1)/2]
			next = pair{at.a + found[len(found)-1].a + 1, at.b + found[len(found)-1].b + 1}
		}
		for _, match := range found {
			matches = append(matches, pair{at.a + match.a, at.b + match.b})
		}
		at = next
	}
	return matches
}

// longest is the bit-parallel form of the usual table, which takes 64 cells at
// a step. It works from the ends, so that the answer is read from the start: a
// bit of rows[i] is clear where that item of bs adds to the length for as[i:].
func longest(as, bs []digest) (matches []pair) {
	words, bit := (len(bs)+63)/64, func(j int) (word int, mask uint64) { k := len(bs) - 1 - j; return k / 64, 1 << (k % 64) }
	places := map[digest][]int{}
	for j, key := range bs {
		places[key] = append(places[key], j)
	}
	rows, equal := slices.Repeat([]uint64{^uint64(0)}, (len(as)+1)*words), make([]uint64, words)
	for i := len(as) - 1; i >= 0; i-- {
		if i == len(as)-1 || as[i] != as[i+1] {
			clear(equal)
			for _, j := range places[as[i]] {
				word, mask := bit(j)
				equal[word] |= mask
			}
		}
		var sum, carry uint64
		for w, last := range rows[(i+1)*words : (i+2)*words] {
			sum, carry = bits.Add64(last, last&equal[w], carry)
			rows[i*words+w] = sum | last&^equal[w]
		}
	}
	for i, j := 0, 0; i < len(as) && j < len(bs); {
		switch word, mask := bit(j); {
		case as[i] == bs[j]:
			matches = append(matches, pair{i, j})
			i, j = i+1, j+1
		case rows[i*words+word]&mask != 0:
			j++
		default:
			i++
		}
	}
	return matches
}
