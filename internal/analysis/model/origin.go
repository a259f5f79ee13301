package model

import "cmp"

// Name is what to call a goroutine: its test, or what it runs, or failing that who started it.
func (o *Origin) Name() string { return cmp.Or(o.Test, o.Runs, o.Entry, o.Function) }

// Asker is AskedBy if that is known, and else the go statement.
func (o *Origin) Asker() Location { return cmp.Or(o.AskedBy, o.Location) }
