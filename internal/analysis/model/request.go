package model

// A Request is the totals of the requests of one name: a route, an RPC or a test.
type Request struct {
	Name       string `json:"name"`
	Calls      int64  `json:"calls"`
	Unfinished int64  `json:"unfinished,omitempty"` // of Calls; they count in Total and Max until the log ends
	Untimed    int64  `json:"untimed,omitempty"`    // of Calls; the log lacks their events, or some of them

	Total Figure `json:"total_ns,omitzero"`
	P50   Figure `json:"p50_ns,omitzero"`
	P99   Figure `json:"p99_ns,omitzero"`
	Max   Figure `json:"max_ns,omitzero"`
}
