package render

import (
	"path"
	"strings"
	"sync"

	"github.com/alecthomas/chroma/v2"
)

// A language is as much of a grammar as colouring needs. Chroma's own package
// of lexers is not used: it doubles the start-up time of every command, hooks
// included, and some of its patterns take quadratic time.
type language struct {
	// names are those of a code fence, a file's extension or a whole file.
	names           string
	keywords, types string
	// comments and strings are patterns. None may fail after a long search, so
	// what is never closed runs to the end of its line or text.
	comments, strings []string
	// key matches what a setting or a tag is called.
	key     string
	anyCase bool
}

const (
	slashComment = `//.*`
	hashComment  = `(?<!\S)#.*`
	dashComment  = `--.*`
	blockComment = `/\*[\s\S]*?(?:\*/|\z)`

	doubleQuoted = `"(?:\\.|[^"\\\n])*"?`
	singleQuoted = `(?<!\w\w\w)'(?:\\.|[^'\\\n])*'?`
	tripleQuoted = `"""[\s\S]*?(?:"""|\z)|'''[\s\S]*?(?:'''|\z)`
	backquoted   = "`[^`]*`?"
	character    = `'(?:\\[^'\n]{1,9}|\\'|[^'\\\n])'`

	cKeywords = "break case catch class const continue default do else enum false finally for if new return static switch this throw true try while "
	cTypes    = "bool boolean byte char double float int long short void "
)

var (
	cComments  = []string{slashComment, blockComment}
	cStrings   = []string{tripleQuoted, doubleQuoted, character}
	hashes     = []string{hashComment}
	bothQuotes = []string{doubleQuoted, singleQuoted}
)

var languages = []language{
	{
		names: "go golang", comments: cComments, strings: []string{doubleQuoted, backquoted, character},
		keywords: "break case chan const continue default defer else fallthrough false for func go goto if import interface iota map nil package range return select struct switch true type var",
		types:    "any bool byte comparable error float32 float64 int int8 int16 int32 int64 rune string uint uint8 uint16 uint32 uint64 uintptr",
	},
	{
		names: "python python3 py pyi bzl", comments: []string{`#.*`}, strings: []string{tripleQuoted, doubleQuoted, singleQuoted},
		keywords: "False None True and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield",
		types:    "bool bytes dict float int list object set str tuple",
	},
	{
		names: "javascript typescript js jsx mjs cjs ts tsx mts cts", comments: cComments, strings: []string{doubleQuoted, singleQuoted, backquoted},
		keywords: cKeywords + "as async await delete export extends from function implements import in instanceof interface let null of private protected public readonly super type typeof undefined var yield",
		types:    "any bigint boolean never number object string unknown void",
	},
	{
		names: "rust rs", comments: cComments, strings: []string{doubleQuoted, character},
		keywords: "as async await break const continue crate dyn else enum extern false fn for if impl in let loop match mod move mut pub ref return self static struct super trait true type unsafe use where while",
		types:    "Box Option Result Self String Vec bool char f32 f64 i8 i16 i32 i64 isize str u8 u16 u32 u64 usize",
	},
	{
		names: "c h c++ cc cpp cxx hh hpp cu m mm objc", comments: cComments, strings: cStrings, key: `^#[a-z]+`,
		keywords: cKeywords + "NULL auto constexpr delete extern goto inline namespace nullptr override private protected public sizeof struct template typedef typename union using virtual volatile",
		types:    cTypes + "signed size_t unsigned",
	},
	{
		names: "java cs csharp c# dart groovy gradle", comments: cComments, strings: []string{tripleQuoted, doubleQuoted, singleQuoted},
		keywords: cKeywords + "abstract async await extends final foreach implements import in instanceof interface internal namespace null override package private protected public readonly record sealed super throws using var",
		types:    cTypes + "String object string",
	},
	{
		names: "kotlin kt kts scala swift", comments: cComments, strings: cStrings,
		keywords: cKeywords + "as async await def extends extension fun func guard import in init interface is let match nil null object override package private protocol public self struct suspend throws trait val var when",
		types:    "Any Bool Boolean Double Float Int Long String Unit Void",
	},
	{
		names: "php", comments: []string{slashComment, blockComment, hashComment}, strings: bothQuotes, types: "array bool float int string void",
		keywords: cKeywords + "as echo elseif extends fn foreach function implements interface match namespace null private protected public trait use",
	},
	{
		names: "ruby rb rake gemfile rakefile elixir ex exs", comments: hashes, strings: []string{tripleQuoted, doubleQuoted, singleQuoted},
		keywords: "alias and begin case class cond def defmodule defp do else elsif end ensure false fn if import in module nil not or raise require rescue return self then true unless until use when while with yield",
	},
	{
		names: "lua", comments: []string{dashComment}, strings: bothQuotes,
		keywords: "and break do else elseif end false for function if in local nil not or repeat return then true until while",
	},
	{
		names: "sh bash zsh makefile make mk", comments: hashes, strings: bothQuotes,
		keywords: "case do done elif else endif esac export fi for function if ifeq ifneq in local return then until while",
	},
	{
		names: "dockerfile docker containerfile", comments: hashes, strings: bothQuotes,
		keywords: "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL RUN SHELL USER VOLUME WORKDIR",
	},
	{
		names: "sql", comments: []string{dashComment, blockComment}, strings: bothQuotes, anyCase: true,
		keywords: "add alter and as begin by case column commit create default delete distinct drop else end exists foreign from group having if in index inner insert into is join key left like limit not null on or order primary references select set table then truncate union unique update values when where with",
		types:    "bigint boolean date int integer numeric serial text timestamp uuid varchar",
	},
	{names: "proto protobuf", comments: cComments, strings: bothQuotes, keywords: "enum import message oneof option optional package repeated returns rpc service stream syntax"},
	{names: "json jsonc jsonl json5", comments: cComments, strings: []string{doubleQuoted}, keywords: "false null true", key: `"[^"\\\n]*"(?=:)`},
	{names: "yaml yml", comments: hashes, strings: []string{doubleQuoted, `(?<!\w)` + singleQuoted}, keywords: "false null true", key: `(?<![\w./-])\w[\w./-]*(?=:\s)`},
	{names: "toml ini cfg env properties", comments: hashes, strings: []string{tripleQuoted, doubleQuoted, singleQuoted}, keywords: "false true", key: `^\[.*|^[\w.-]+(?= *=)`},
	{names: "hcl tf terraform", comments: []string{hashComment, slashComment, blockComment}, strings: []string{doubleQuoted}, keywords: "data false for if in locals module null output provider resource true variable"},
	{names: "css scss less", comments: []string{blockComment}, strings: bothQuotes, key: `(?<![\w-])[a-z-]+(?=: )|@[a-z-]+`},
	{names: "html htm xml svg vue svelte", comments: []string{`<!--[\s\S]*?(?:-->|\z)`}, strings: []string{`(?<==)(?:` + doubleQuoted + `|` + singleQuoted + `)`}, key: `</?[\w:.-]+`},
}

func (l language) rules() chroma.Rules {
	var rules []chroma.Rule
	add := func(token chroma.TokenType, patterns ...string) {
		if pattern := strings.Join(patterns, "|"); pattern != "" {
			rules = append(rules, chroma.Rule{Pattern: pattern, Type: token})
		}
	}
	addWords := func(token chroma.TokenType, words string) {
		if words != "" {
			add(token, chroma.Words(`(?<!\.)`, `\b`, strings.Fields(words)...))
		}
	}
	add(chroma.Text, `\s+`)
	add(chroma.Comment, l.comments...)
	add(chroma.NameTag, l.key)
	add(chroma.String, l.strings...)
	add(chroma.Number, `\d(?:\w|\.\d)*`)
	addWords(chroma.Keyword, l.keywords)
	addWords(chroma.KeywordType, l.types)
	add(chroma.NameFunction, `\w+(?=\()`)
	add(chroma.Text, `\w+`, `.`)
	return chroma.Rules{"root": rules}
}

// lexers holds them by name. Each compiles its patterns when it is first used.
var lexers = sync.OnceValue(func() map[string]chroma.Lexer {
	byName := map[string]chroma.Lexer{}
	for _, l := range languages {
		lexer := chroma.MustNewLexer(&chroma.Config{Name: l.names, CaseInsensitive: l.anyCase}, l.rules)
		for name := range strings.FieldsSeq(l.names) {
			byName[name] = lexer
		}
	}
	return byName
})

// lexerFor returns the lexer for a language or a file, or nil.
func lexerFor(name string) chroma.Lexer {
	name = strings.ToLower(path.Base(name))
	return lexers()[name[strings.LastIndexByte(name, '.')+1:]]
}
