package model

// Advice is one thing that a rule found.
type Advice struct {
	Index       float64  `json:"index"` // how much it matters, from 0 to 100
	Class       string   `json:"class"`
	Description string   `json:"description"`
	Improvement string   `json:"improvement,omitempty"`
	Measurement string   `json:"measurement,omitempty"` // the next one to make
	Explanation string   `json:"explanation,omitempty"`
	Cause       Place    `json:"cause,omitzero"`     // the one place to open first
	Root        string   `json:"root,omitempty"`     // the request or function whose calls it is about
	Source      string   `json:"source,omitempty"`   // the line at Cause, for a finding whose file is at hand
	Symptoms    []string `json:"symptoms,omitempty"` // the descriptions of other advice with the same cause
	Rule        string   `json:"rule"`               // the function's name, less rule_
}
