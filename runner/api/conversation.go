package api

// A Starter starts conversations. Its methods read files and start processes, so
// a screen calls them in the background.
type Starter interface {
	// Offer says what a conversation in a folder can be.
	Offer(folder string) (Offer, error)
	// Start returns the id of the new run.
	Start(wanted Conversation) (id string, err error)
	// Last returns the choices of the one that was last started.
	Last() Conversation
}

// A Conversation is the choices for a new one. Only Prompt is needed.
type Conversation struct {
	Folder    string `json:"folder,omitempty"`
	Agent     string `json:"agent,omitempty"`
	Model     string `json:"model,omitempty"`
	Effort    string `json:"effort,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Prompt    string `json:"prompt,omitempty"`
	// Accepted is the Fingerprint of the offer whose case file the operator has accepted.
	Accepted string `json:"accepted,omitempty"`
}

// An Offer is what there is to choose from in a folder.
type Offer struct {
	// Folder is absolute, and File its case file if it has one.
	Folder, File string
	// Agents are the installed ones, and Efforts the levels of each.
	Agents  []string
	Default string
	Efforts map[string][]string
	// Fingerprint is set if the operator has not accepted the case file as it is.
	// Unknown then says what it would run and allow.
	Fingerprint string
	Unknown     []string
}
