package protocol

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fanloft/fanloft/drivers"
	"github.com/fanloft/fanloft/drivers/jsonx"
)

// The other decisions either remember an approval or end the agent's turn.
var (
	accept  = jsontext.Value(`{"decision":"accept"}`)
	decline = jsontext.Value(`{"decision":"decline"}`)
)

func approval(text string, call *drivers.ToolCall, result any, extra ...string) Request {
	return Request{
		Prompt: drivers.Prompt{Type: drivers.Approve, Text: strings.TrimSpace(text), Call: call, Extra: extra},
		grant:  func([][]string) (any, error) { return result, nil },
	}
}

type commandRequest struct {
	ItemID string `json:"itemId"`
	Reason string `json:"reason"`
	commandScope
}

// commandScope is all that approving a command would allow.
type commandScope struct {
	Kind        string       `json:"kind,omitzero"`
	Command     string       `json:"command,omitzero"`
	Dir         string       `json:"cwd,omitzero"`
	Permissions *permissions `json:"additionalPermissions,omitzero"`
	Network     *struct {
		Host     string `json:"host"`
		Protocol string `json:"protocol"`
	} `json:"networkApprovalContext,omitzero"`
}

// commandApproval is a Run only if the command is the whole of the request.
// Otherwise a rule for that command would also grant a host or a folder.
func commandApproval(r commandRequest, _ *drivers.ToolCall) (Request, error) {
	if r.Command == "" && r.Network == nil {
		return Request{}, errors.New("it names no command")
	}
	call := &drivers.ToolCall{ID: r.ItemID, Name: "shell", Action: drivers.Action{Command: r.Command, Dir: r.Dir}}
	switch {
	case r.Network != nil:
		call.Name = "network"
	case r.Kind != "" && r.Kind != "command":
		call.Name = r.Kind
	case r.Permissions != nil:
		call.Name, call.Action.Paths = "permissions", r.Permissions.paths()
	default:
		call.Action.Kind = drivers.Run
		return approval(r.Reason, call, accept), nil
	}
	call.Input = jsonx.Encode(r.commandScope)
	extra := r.Permissions.inWords()
	if r.Network != nil {
		extra = append(extra, "network access to "+r.Network.Host)
	}
	return approval(r.Reason, call, accept, extra...), nil
}

type editRequest struct {
	Reason    string `json:"reason"`
	GrantRoot string `json:"grantRoot"`
}

// editApproval takes the patch from the item, since the request lacks it.
func editApproval(r editRequest, open *drivers.ToolCall) (Request, error) {
	if open == nil || len(open.Action.Changes) == 0 {
		return Request{}, errors.New("its changes were never sent")
	}
	call := *open
	var extra []string
	if r.GrantRoot != "" {
		call.Action.Kind, call.Action.Paths = drivers.Other, []string{r.GrantRoot}
		call.Input = jsonx.Encode(call.Action.Changes)
		extra = append(extra, "writing under "+r.GrantRoot+" for the rest of the session")
	}
	return approval(r.Reason, &call, accept, extra...), nil
}

// permissions widen the sandbox. They encode as they came, so that what is
// shown and what is granted are what was asked for.
type permissions struct {
	FileSystem *struct {
		Read  []string       `json:"read,omitempty"`
		Write []string       `json:"write,omitempty"`
		Rest  jsontext.Value `json:",embed"`
	} `json:"fileSystem,omitzero"`
	Rest jsontext.Value `json:",embed"`
}

func (p *permissions) paths() []string {
	if p.FileSystem == nil {
		return nil
	}
	return slices.Concat(p.FileSystem.Read, p.FileSystem.Write)
}

// inWords lists what is asked for. What has no words is left to the call's input.
func (p *permissions) inWords() (words []string) {
	if p == nil {
		return nil
	}
	if p.FileSystem != nil {
		for _, path := range p.FileSystem.Read {
			words = append(words, "reading "+path)
		}
		for _, path := range p.FileSystem.Write {
			words = append(words, "writing under "+path)
		}
		if words == nil {
			words = append(words, "access to more files")
		}
	}
	jsonx.Members(p.Rest, func(name []byte, value jsontext.Value) {
		if value.Kind() != 'n' {
			words = append(words, string(name)+" access")
		}
	})
	return words
}

type permissionsRequest struct {
	ItemID      string       `json:"itemId"`
	Reason      string       `json:"reason"`
	Permissions *permissions `json:"permissions"`
}

func permissionsApproval(r permissionsRequest, _ *drivers.ToolCall) (Request, error) {
	if r.Permissions == nil {
		return Request{}, errors.New("it names no permissions")
	}
	call := &drivers.ToolCall{
		ID: r.ItemID, Name: "permissions",
		Action: drivers.Action{Paths: r.Permissions.paths()}, Input: jsonx.Encode(r.Permissions),
	}
	grant := struct {
		Permissions *permissions `json:"permissions"`
		Scope       string       `json:"scope"`
	}{r.Permissions, "turn"}
	return approval(r.Reason+"\nThis widens the sandbox until the turn ends.", call, grant, r.Permissions.inWords()...), nil
}
